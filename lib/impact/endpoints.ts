import { numberAt, type JsonObject } from "@/lib/kube/json";
import { hasCondition, labelsOf, nameOf, uidOf } from "@/lib/kube/metadata";
import { portNamesOf, podSpecOf, podTemplateOf } from "@/lib/kube/pod-template";
import { targetKey, type Target } from "@/lib/kube/target";
import { isBatch, podCountOf } from "@/lib/kube/workload";
import type { Inquiry } from "./check";
import { displacedPods, isPaced } from "./displaced";
import { gather } from "./gather";
import { workloadChanges, type WorkloadChange } from "./workloads";
import { activePods } from "./workloads-after";

/** A Pod that a Service could send traffic to, or the template of some. */
export type Endpoint = { owner: Target; labels: JsonObject; ports: string[] };

export function endpointOf(owner: Target, workload: JsonObject): Endpoint {
  return { owner, labels: labelsOf(podTemplateOf(workload)), ports: portNamesOf(podSpecOf(workload)) };
}

/** Controllers and webhooks add labels and ports that no template has. A Pod's successor will get those too. */
export function successorOf(pod: JsonObject, { target, before, after }: WorkloadChange): Endpoint[] {
  if (!before || !after || podCountOf(after) === 0) return [];
  const ordinal = Number(nameOf(pod).split("-").at(-1)) - (numberAt(after, "spec", "ordinals", "start") ?? 0);
  if (target.kind === "StatefulSet" && ordinal >= podCountOf(after)) return [];
  const [own, was, now] = [endpointOf(target, pod), endpointOf(target, before), endpointOf(target, after)];
  const added = Object.entries(own.labels).filter(([key]) => !Object.hasOwn(was.labels, key));
  const ports = [...own.ports.filter((port) => !was.ports.includes(port)), ...now.ports];
  return [{ owner: target, labels: { ...Object.fromEntries(added), ...now.labels }, ports }];
}

/** `meanwhile` are those of `after` that also serve while displaced Pods are being replaced. */
export type Endpoints = Record<"before" | "meanwhile" | "after", Endpoint[]>;

export async function endpointsIn(inquiry: Inquiry, namespace: string): Promise<Endpoints> {
  const isLocal = ({ target }: { target: Target }): boolean => target.namespace === namespace;
  const changes = (await workloadChanges(inquiry)).filter((change) => isLocal(change) && !isBatch(change.target));
  const changeOf = new Map(changes.map((change) => [targetKey(change.target), change]));
  const leaving = await gather((await displacedPods(inquiry)).filter(isLocal), async (displaced) =>
    (await isPaced(inquiry, displaced)) ? [] : displaced.pods.map(uidOf),
  );
  // Templates count too, so that the answer does not hang on whether a workload's Pods are ready at this moment.
  const templates = (side: "before" | "after"): Endpoint[] =>
    changes.flatMap(({ target, [side]: object }) =>
      object && podCountOf(object) > 0 ? endpointOf(target, object) : [],
    );
  const endpoints: Endpoints = {
    before: templates("before"),
    meanwhile: templates("after"),
    after: templates("after"),
  };
  for (const { owner, pod } of await activePods(inquiry, namespace)) {
    if (!hasCondition(pod, "Ready")) continue;
    const change = changeOf.get(targetKey(owner));
    const next = change ? successorOf(pod, change) : [endpointOf(owner, pod)];
    const leaves = leaving.includes(uidOf(pod));
    endpoints.before.push(endpointOf(owner, pod));
    if (!leaves) endpoints.meanwhile.push(...next);
    if (!leaves || owner.kind !== "Pod") endpoints.after.push(...next);
  }
  return endpoints;
}
