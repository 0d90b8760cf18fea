import type { AilingContainer, AilingPod } from "@/lib/wire/cause";
import { dig, numberAt, objectAt, objectsAt, textAt, type JsonObject } from "./json";
import { conditionOf, controllerOf, hasCondition, isTerminating, labelsOf, nameOf, uidOf } from "./metadata";
import { faultOf } from "./pod-faults";

// Without its message, which may be the end of the log, and so is not for every viewer.
function ending(terminated: JsonObject): string {
  return `${textAt(terminated, "reason") ?? "Ended"}, exit code ${numberAt(terminated, "exitCode")}`;
}

function stateOf(state: JsonObject): string {
  if (state.running) return "Running, but not ready";
  if (state.terminated) return ending(objectAt(state, "terminated"));
  return [textAt(state, "waiting", "reason") ?? "Waiting", textAt(state, "waiting", "message")]
    .filter(Boolean)
    .join(": ");
}

function ailingContainer(status: JsonObject): AilingContainer {
  const state = objectAt(status, "state");
  const last = dig(status, "lastState", "terminated");
  return {
    name: textAt(status, "name") ?? "",
    state: stateOf(state),
    hasLog: Boolean(state.running ?? state.terminated),
    previous: last ? ending(objectAt(last)) : undefined,
  };
}

/**
 * With `OrderedReady`, a StatefulSet updates nothing until every Pod is ready, so a Pod of a bad template outlasts the
 * template. Kubernetes calls the way out a forced rollback: the Pod has to be deleted.
 */
function isStuck(pod: JsonObject, workload: JsonObject): boolean {
  if (workload.kind !== "StatefulSet" || controllerOf(pod)?.uid !== uidOf(workload)) return false;
  const seen = numberAt(workload, "status", "observedGeneration") === numberAt(workload, "metadata", "generation");
  const outdated = labelsOf(pod)["controller-revision-hash"] !== textAt(workload, "status", "updateRevision");
  const ordinal = Number(nameOf(pod).split("-").at(-1)) - (numberAt(workload, "spec", "ordinals", "start") ?? 0);
  // Below the partition, a Pod would come back with the same template.
  const heldBack = ordinal < (numberAt(workload, "spec", "updateStrategy", "rollingUpdate", "partition") ?? 0);
  return seen && outdated && !heldBack;
}

/** The Pods that should be ready and are not, those with a plain fault first. */
export function unreadyPods(pods: JsonObject[]): JsonObject[] {
  return pods
    .filter((pod) => !isTerminating(pod) && !hasCondition(pod, "Ready") && dig(pod, "status", "phase") !== "Succeeded")
    .sort((a, b) => Number(!faultOf(a)) - Number(!faultOf(b)));
}

export function ailingPod(pod: JsonObject, workload: JsonObject): AilingPod {
  const scheduled = conditionOf(pod, "PodScheduled");
  const statuses = ["initContainerStatuses", "containerStatuses"].flatMap((list) => objectsAt(pod, "status", list));
  return {
    name: nameOf(pod),
    unscheduled: scheduled?.status === "False" ? textAt(scheduled, "message") : undefined,
    containers: statuses.filter(({ ready }) => !ready).map(ailingContainer),
    stuck: isStuck(pod, workload),
  };
}
