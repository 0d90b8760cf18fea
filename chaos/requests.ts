import { withOwner } from "@/lib/cluster/owner";
import type { JsonObject } from "@/lib/kube/json";
import { printManifests } from "@/lib/manifests/print";
import { podSpecOf, templateOf, workload, type App } from "@/sandbox/seed/workloads";
import type { Kube } from "@/testing/kube";

export type Context = { admin: Kube; namespace: string; name: string };

export const appOf = ({ namespace, name }: Context): App => ({
  namespace,
  name,
  version: "1",
  cpu: "1m",
  memory: "1Mi",
});
export const configMaps = ({ namespace }: Context): string => `/api/v1/namespaces/${namespace}/configmaps`;

async function deployment(context: Context): Promise<{ kind: string; name: string }> {
  const { admin, namespace, name } = context;
  await admin.post(
    `/apis/apps/v1/namespaces/${namespace}/deployments`,
    workload("Deployment", appOf(context), { replicas: 0 }),
  );
  return { kind: "Deployment", name };
}

/** Each creates what its intent needs, and answers with the intent. Several would do harm if they ran twice. */
export const requests = {
  scale: async (context) => ({ type: "scale", ...(await deployment(context)), replicas: 1 }),
  restart: async (context) => ({ type: "restart", ...(await deployment(context)) }),
  async runNow(context) {
    const { admin, namespace, name } = context;
    const template = templateOf({ ...appOf(context), pod: { restartPolicy: "Never" } });
    const spec = { schedule: "0 0 1 1 *", suspend: true, jobTemplate: { spec: { template } } };
    await admin.post(`/apis/batch/v1/namespaces/${namespace}/cronjobs`, { metadata: { name }, spec });
    return { type: "run-now", name };
  },
  async evict(context) {
    const { admin, namespace, name } = context;
    await admin.post(`/api/v1/namespaces/${namespace}/pods`, { metadata: { name }, spec: podSpecOf(appOf(context)) });
    return { type: "delete-pod", name };
  },
  async delete(context) {
    await context.admin.post(configMaps(context), { metadata: { name: context.name } });
    return { type: "delete", kind: "ConfigMap", name: context.name };
  },
  async sharedTarget(context) {
    const shared = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "shared" }, data: { since: "today" } };
    await context.admin.apply(`${configMaps(context)}/shared`, shared);
    return { type: "set-config", kind: "ConfigMap", name: "shared", set: { [context.name]: "set" } };
  },
  async stack(context) {
    const objects = ["ConfigMap", "ServiceAccount"].flatMap((kind) =>
      ["a", "b", "c"].map((part) => ({ apiVersion: "v1", kind, metadata: { name: `${context.name}-${part}` } })),
    );
    return { type: "stack-apply", stack: context.name, manifests: printManifests(objects) };
  },
  async hooks(context) {
    const { admin, namespace, name } = context;
    const containers = [{ name: "task", image: "registry.example.com/task:1" }];
    const spec = { template: { spec: { restartPolicy: "Never", containers } } };
    const job = (metadata: JsonObject): JsonObject => ({ apiVersion: "batch/v1", kind: "Job", metadata, spec });
    const migrate = job({ name, annotations: { "helm.sh/hook": "pre-install" } });
    const notify = job({
      generateName: `${name}-notify-`,
      annotations: { "helm.sh/hook": "post-install", "helm.sh/hook-delete-policy": "hook-succeeded" },
    });
    // As an earlier try of the stack would have left it.
    await admin.post(
      `/apis/batch/v1/namespaces/${namespace}/jobs`,
      withOwner(migrate, { cluster: "sandbox", namespace, stack: name }),
    );
    const settings = { apiVersion: "v1", kind: "ConfigMap", metadata: { name } };
    return { type: "stack-apply", stack: name, manifests: printManifests([migrate, settings, notify]) };
  },
  async replace(context) {
    const { admin, name } = context;
    const frozen = (mode: string): JsonObject => ({
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name },
      immutable: true,
      data: { mode },
    });
    await admin.post(configMaps(context), frozen("old"));
    return {
      type: "stack-apply",
      stack: name,
      manifests: printManifests([frozen("new")]),
      takeOver: true,
      replace: true,
    };
  },
} satisfies Record<string, (context: Context) => Promise<object>>;

export const requestWeights: Record<keyof typeof requests, number> = {
  scale: 2,
  restart: 2,
  runNow: 2,
  evict: 1,
  delete: 1,
  sharedTarget: 2,
  stack: 3,
  hooks: 3,
  replace: 1,
};

/** An intent, and a write by someone else that makes its plan out of date. */
export async function contestedRequest(context: Context): Promise<{ intent: object; interfere(): Promise<unknown> }> {
  const { admin, name } = context;
  await admin.post(configMaps(context), { metadata: { name }, data: { mode: "old" } });
  return {
    intent: { type: "set-config", kind: "ConfigMap", name, set: { mode: "reviewed" } },
    interfere: () => admin.patch(`${configMaps(context)}/${name}`, { data: { mode: "someone else's" } }),
  };
}
