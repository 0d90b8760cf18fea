import { dig, numberAt, objectAt, textAt, type JsonObject } from "@/lib/kube/json";
import { conditionOf, hasCondition } from "@/lib/kube/metadata";
import { faultOf } from "@/lib/kube/pod-faults";
import { hasLasted, type HealthContext } from "./context";
import { degraded, healthy, progressing, shortMessage, suspended, withCause, type ObjectHealth } from "./verdict";

const count = (object: JsonObject, field: string): number => numberAt(object, "status", field) ?? 0;
const wanted = (object: JsonObject): number => numberAt(object, "spec", "replicas") ?? 1;

function podCounts(desired: number, pods: { updated: number; ready: number; total: number }): ObjectHealth {
  if (pods.updated < desired) return progressing(`${pods.updated} of ${desired} Pods are up to date`);
  if (pods.ready < desired) return progressing(`${pods.ready} of ${desired} Pods are ready`);
  if (pods.total <= desired) return healthy;
  return progressing(`${pods.ready} of its ${pods.total} Pods are ready, and it should end with ${desired}`);
}

/** Pods that the cluster refuses to create are the reason for a rollout that has not finished. */
function unlessRefused(object: JsonObject, context: HealthContext, rollout: ObjectHealth): ObjectHealth {
  const failure = conditionOf(object, "ReplicaFailure");
  if (rollout.health === "healthy" || failure?.status !== "True" || failure.reason !== "FailedCreate") return rollout;
  const verdict = hasLasted(textAt(failure, "lastTransitionTime"), context) ? degraded : progressing;
  return verdict(withCause("its Pods are refused", failure));
}

export function deployment(object: JsonObject, context: HealthContext): ObjectHealth {
  const progress = conditionOf(object, "Progressing");
  if (progress?.reason === "ProgressDeadlineExceeded")
    return degraded(shortMessage(textAt(progress, "message") ?? "its rollout has passed its deadline"));
  const paused = dig(object, "spec", "paused") === true;
  const total = count(object, "replicas");
  const updated = paused ? total : count(object, "updatedReplicas");
  const rollout = podCounts(wanted(object), { updated, ready: count(object, "availableReplicas"), total });
  // A paused rollout may stand at any mix of old and new Pods, or at none, and nothing will move it.
  return paused
    ? suspended(`its rollout is paused${rollout.detail ? `, and ${rollout.detail}` : ""}`)
    : unlessRefused(object, context, rollout);
}

export function statefulSet(object: JsonObject): ObjectHealth {
  const strategy = dig(object, "spec", "updateStrategy");
  // Pods below the partition, and all Pods with OnDelete, are meant to keep their old template.
  const heldBack =
    textAt(strategy, "type") === "OnDelete" ? wanted(object) : (numberAt(strategy, "rollingUpdate", "partition") ?? 0);
  const updated = count(object, "updatedReplicas") + heldBack;
  return podCounts(wanted(object), {
    updated,
    ready: count(object, numberAt(object, "spec", "minReadySeconds") ? "availableReplicas" : "readyReplicas"),
    total: count(object, "replicas"),
  });
}

export function daemonSet(object: JsonObject): ObjectHealth {
  const desired = count(object, "desiredNumberScheduled");
  const onDelete = textAt(object, "spec", "updateStrategy", "type") === "OnDelete";
  const updated = onDelete ? desired : count(object, "updatedNumberScheduled");
  return podCounts(desired, { updated, ready: count(object, "numberAvailable"), total: desired });
}

export function replicaSet(object: JsonObject, context: HealthContext): ObjectHealth {
  const total = count(object, "replicas");
  const rollout = podCounts(wanted(object), { updated: total, ready: count(object, "availableReplicas"), total });
  return unlessRefused(object, context, rollout);
}

export function job(object: JsonObject): ObjectHealth {
  // FailureTarget is the verdict, and Failed follows once the Pods have ended.
  const failure = ["Failed", "FailureTarget"].find((type) => hasCondition(object, type));
  if (failure) return degraded(withCause("the Job failed", conditionOf(object, failure)));
  if (hasCondition(object, "Complete")) return healthy;
  return dig(object, "spec", "suspend") === true
    ? suspended("the Job is suspended")
    : progressing("the Job is running");
}

export function cronJob(object: JsonObject): ObjectHealth {
  return dig(object, "spec", "suspend") === true ? suspended("the CronJob is suspended") : healthy;
}

export function pod(object: JsonObject, context: HealthContext): ObjectHealth {
  const phase = textAt(object, "status", "phase");
  if (phase === "Failed") return degraded(withCause("the Pod failed", objectAt(object, "status")));
  if (phase === "Succeeded" || hasCondition(object, "Ready")) return healthy;
  const fault = faultOf(object);
  // A node may yet be added for a Pod that fits on none.
  const waitsForNode = conditionOf(object, "PodScheduled")?.status === "False";
  const lasts = !waitsForNode && hasLasted(textAt(object, "metadata", "creationTimestamp"), context);
  return fault && lasts ? degraded(fault) : progressing(fault ?? "the Pod is not ready");
}
