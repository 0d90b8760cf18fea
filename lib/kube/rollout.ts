import { dig, numberAt, textAt, type JsonObject } from "./json";
import { conditionOf, hasCondition, isTerminating } from "./metadata";
import { groupOf, typeOf } from "./target";

/** Whether an object's controller has caught up with its spec, by the conventions of kstatus. */
type Rollout = { state: "current" } | { state: "in-progress" | "failed"; detail: string };

const current: Rollout = { state: "current" };
const inProgress = (detail: string): Rollout => ({ state: "in-progress", detail });
const count = (object: JsonObject, field: string): number => numberAt(object, "status", field) ?? 0;
const wanted = (object: JsonObject): number => numberAt(object, "spec", "replicas") ?? 1;

function failure(condition: JsonObject | undefined): Rollout {
  return { state: "failed", detail: textAt(condition, "message") ?? textAt(condition, "reason") ?? "it failed" };
}

function podCounts(desired: number, pods: { updated: number; ready: number; total: number }): Rollout {
  if (pods.updated < desired) return inProgress(`${pods.updated} of ${desired} Pods are up to date`);
  if (pods.ready < desired) return inProgress(`${pods.ready} of ${desired} Pods are ready`);
  if (pods.total <= desired) return current;
  return inProgress(`${pods.ready} of its ${pods.total} Pods are ready, and it should end with ${desired}`);
}

function deployment(object: JsonObject): Rollout {
  const progressing = conditionOf(object, "Progressing");
  if (progressing?.reason === "ProgressDeadlineExceeded") return failure(progressing);
  const total = count(object, "replicas");
  const updated = dig(object, "spec", "paused") === true ? total : count(object, "updatedReplicas");
  return podCounts(wanted(object), { updated, ready: count(object, "availableReplicas"), total });
}

function statefulSet(object: JsonObject): Rollout {
  const strategy = dig(object, "spec", "updateStrategy");
  // Pods below the partition, and all Pods with OnDelete, are meant to keep their old template.
  const heldBack =
    textAt(strategy, "type") === "OnDelete" ? wanted(object) : (numberAt(strategy, "rollingUpdate", "partition") ?? 0);
  const updated = count(object, "updatedReplicas") + heldBack;
  return podCounts(wanted(object), {
    updated,
    ready: count(object, "readyReplicas"),
    total: count(object, "replicas"),
  });
}

function daemonSet(object: JsonObject): Rollout {
  const desired = count(object, "desiredNumberScheduled");
  const onDelete = textAt(object, "spec", "updateStrategy", "type") === "OnDelete";
  const updated = onDelete ? desired : count(object, "updatedNumberScheduled");
  return podCounts(desired, { updated, ready: count(object, "numberAvailable"), total: desired });
}

function replicaSet(object: JsonObject): Rollout {
  const total = count(object, "replicas");
  return podCounts(wanted(object), { updated: total, ready: count(object, "availableReplicas"), total });
}

function job(object: JsonObject): Rollout {
  if (hasCondition(object, "Failed")) return failure(conditionOf(object, "Failed"));
  return hasCondition(object, "Complete") || dig(object, "spec", "suspend") === true
    ? current
    : inProgress("the Job is running");
}

function pod(object: JsonObject): Rollout {
  const phase = textAt(object, "status", "phase");
  if (phase === "Failed") return { state: "failed", detail: "the Pod failed" };
  return phase === "Succeeded" || hasCondition(object, "Ready") ? current : inProgress("the Pod is not ready");
}

function byConditions(object: JsonObject): Rollout {
  if (hasCondition(object, "Stalled")) return failure(conditionOf(object, "Stalled"));
  if (hasCondition(object, "Reconciling")) return inProgress("its controller is reconciling it");
  const ready = conditionOf(object, "Ready");
  return ready && ready.status !== "True" ? inProgress(textAt(ready, "message") ?? "it is not ready") : current;
}

const workloads = new Map([
  ["Deployment.apps", deployment],
  ["StatefulSet.apps", statefulSet],
  ["DaemonSet.apps", daemonSet],
  ["ReplicaSet.apps", replicaSet],
  ["ReplicationController.", replicaSet],
]);

const otherKinds = new Map<string, (object: JsonObject) => Rollout>([
  ["Job.batch", job],
  ["Pod.", pod],
  // Nodes are often cordoned because they are not ready, and the cordon has still done its job.
  ["Node.", () => current],
]);

export function rolloutOf(object: JsonObject): Rollout {
  if (isTerminating(object)) return inProgress("it is being deleted");
  const key = `${textAt(object, "kind")}.${groupOf(typeOf(object))}`;
  const workload = workloads.get(key);
  const observed = numberAt(object, "status", "observedGeneration") ?? (workload ? 0 : Infinity);
  if (observed < (numberAt(object, "metadata", "generation") ?? 0))
    return inProgress("its controller has not seen the change yet");
  return (workload ?? otherKinds.get(key) ?? byConditions)(object);
}

/** A Job that the cluster deletes once it has finished. */
export function cleansItselfUp(object: JsonObject): boolean {
  return object.kind === "Job" && numberAt(object, "spec", "ttlSecondsAfterFinished") !== undefined;
}
