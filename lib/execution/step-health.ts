import { resourceOf, type Cluster } from "@/lib/cluster/cluster";
import { isRefusal } from "@/lib/cluster/error";
import { listObjects, readObject } from "@/lib/cluster/read";
import { readSubject } from "@/lib/cluster/subject";
import { printFieldPath } from "@/lib/kube/field-path";
import { objectAt, textAt, type JsonObject } from "@/lib/kube/json";
import { managerOf } from "@/lib/kube/managed-fields";
import { controllerOf, uidOf } from "@/lib/kube/metadata";
import { lastingFault, lastingRefusal, mayBeRefused, refusalInEvents } from "@/lib/kube/pod-faults";
import { targetOf } from "@/lib/kube/resource";
import { cleansItselfUp } from "@/lib/kube/workload";
import { healthOf } from "@/lib/health/object";
import { selectorQuery } from "@/lib/kube/selectors";
import { describeTarget, isKind, targetOfObject, type Target } from "@/lib/kube/target";
import { isRemoval, subresourceOf, type Step } from "@/lib/plan/plan";
import type { ReadLive } from "@/lib/stacks/live-objects";
import { isUndone } from "@/lib/stacks/undone";
import type { Health } from "@/lib/workflow/change";

export type Verdict = { health: Health; detail?: string };

const healthy: Verdict = { health: "healthy" };

function verdict(health: Health, target: Target, detail: string): Verdict {
  return { health, detail: `${describeTarget(target)}: ${detail.replace(/\.$/, "")}.` };
}

export async function podsOf(
  cluster: Cluster,
  target: Target,
  live: JsonObject,
  scale?: JsonObject,
): Promise<JsonObject[]> {
  if (isKind(target, "", "Pod")) return [live];
  const labelSelector = textAt(scale, "status", "selector") ?? selectorQuery(objectAt(live, "spec", "selector"));
  if (!labelSelector || target.namespace === undefined) return [];
  return listObjects(cluster, await resourceOf(cluster, { apiVersion: "v1", kind: "Pod" }), target.namespace, {
    labelSelector,
  });
}

export async function warningEventsOf(
  cluster: Cluster,
  { namespace }: Target,
  object: JsonObject,
): Promise<JsonObject[]> {
  const resource = await resourceOf(cluster, { apiVersion: "v1", kind: "Event" });
  return listObjects(cluster, resource, namespace, {
    fieldSelector: `type=Warning,involvedObject.uid=${uidOf(object)}`,
  });
}

/** `uids` are those of the written objects, by step. A stack's objects are read by `readLive`, in a few lists. */
type Probe = {
  cluster: Cluster;
  writtenAt: number;
  faultsBefore: number;
  uids: Map<string, string>;
  readLive: ReadLive | undefined;
};

async function rolloutHealth(
  { cluster, writtenAt, faultsBefore }: Probe,
  target: Target,
  live: JsonObject,
  scale?: JsonObject,
): Promise<Verdict> {
  const { health, detail = "" } = healthOf(live, { faultsBefore });
  if (health === "degraded") return verdict("degraded", target, detail);
  if (health !== "progressing") return healthy;
  const pods = await podsOf(cluster, target, live, scale);
  // Without leave to read events, the deadline still tells.
  const events = mayBeRefused(live)
    ? await warningEventsOf(cluster, target, live).catch((error: unknown) =>
        isRefusal(error) ? [] : Promise.reject(error),
      )
    : [];
  const faultSince = (time: number): string | undefined =>
    lastingRefusal(live, time) ?? lastingFault(pods, time) ?? refusalInEvents(events, pods, writtenAt, time);
  const fault = faultSince(faultsBefore);
  // A young fault may pass, but it is already the reason for the wait.
  return fault ? verdict("degraded", target, fault) : verdict("progressing", target, faultSince(Infinity) ?? detail);
}

/** A removed Pod has done no harm once its controller has replaced it. */
async function removalHealth(probe: Probe, { target, basis, before }: Step): Promise<Verdict> {
  const { cluster } = probe;
  const remaining = await readObject(cluster, target);
  if (remaining && uidOf(remaining) === basis?.uid) return verdict("progressing", target, "it is still terminating");
  const owner = isKind(target, "", "Pod") ? controllerOf(before) : undefined;
  if (!owner || isKind(owner, "batch", "Job")) return healthy;
  const controller = targetOf(await resourceOf(cluster, owner), target.namespace, owner.name);
  // Everyone who sees the change reads the verdict, and their grants may end at the Pod's namespace.
  if (controller.namespace === undefined) return healthy;
  const live = await readObject(cluster, controller);
  return live ? rolloutHealth(probe, controller, live) : healthy;
}

/** Its name was made at execution, so it is found by its UID. A Job that is gone has left its CronJob's history. */
async function createdHealth(probe: Probe, { id, target }: Step): Promise<Verdict> {
  const all = await listObjects(probe.cluster, await resourceOf(probe.cluster, target), target.namespace);
  const live = all.find((object) => uidOf(object) === probe.uids.get(id));
  return live ? rolloutHealth(probe, targetOfObject(live), live) : healthy;
}

export async function stepHealth(probe: Probe, step: Step): Promise<Verdict> {
  if (step.operation.verb === "create") return createdHealth(probe, step);
  if (isRemoval(step.effect)) return removalHealth(probe, step);
  const { target, basis, fields, operation } = step;
  const subresource = subresourceOf(operation);
  const subject = await readSubject(probe.cluster, target, subresource, await probe.readLive?.(target));
  if (!subject && operation.verb === "apply" && cleansItselfUp(operation.object)) return healthy;
  if (!subject || (step.effect === "update" && subject.basis.uid !== basis?.uid))
    return verdict("reverted", target, "someone has deleted it");
  const undone = fields.find((field) => isUndone(step, field, subject));
  if (undone) {
    const manager = managerOf(subject.live, undone.at);
    const who = manager ? `the manager "${manager}"` : "someone";
    return verdict("reverted", target, `${who} has changed ${printFieldPath(undone.at)} since the write`);
  }
  return rolloutHealth(probe, target, subject.live, subresource ? subject.document : undefined);
}
