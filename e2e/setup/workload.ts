import { workload } from "@/sandbox/seed/workloads";
import type { Kube } from "@/testing/kube";

/** A Deployment of one replica in a namespace of its own, so that no test depends on another. */
export async function createWorkload(kube: Kube) {
  const namespace = await kube.namespace("e2e");
  const collection = `/apis/apps/v1/namespaces/${namespace}/deployments`;
  const app = { namespace, name: "web", version: "1.0.0", cpu: "1m", memory: "8Mi" };
  await kube.post(collection, workload("Deployment", app, { replicas: 1 }));
  const target = { namespace, kind: "Deployment", name: app.name };
  const path = `${collection}/${app.name}`;

  return {
    target,
    scaleIntent: (replicas: number) => ({ type: "scale", ...target, replicas }),
    replicas: async (): Promise<number> => (await kube.get(path)).spec.replicas,
    /** As someone with kubectl would, behind Countersign's back. */
    scaleDirectly: (replicas: number) => kube.patch(path, { spec: { replicas } }),
  };
}
