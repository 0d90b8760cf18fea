import { timeOfEvent } from "./events";
import { numberAt, objectAt, objectsAt, textAt, type JsonObject } from "./json";
import { conditionOf, isTerminating, labelsOf, nameOf } from "./metadata";

const faultReasons = [
  "ErrImagePull",
  "ImagePullBackOff",
  "ErrImageNeverPull",
  "InvalidImageName",
  "CrashLoopBackOff",
  "CreateContainerConfigError",
  "CreateContainerError",
];

function causeIn(state: JsonObject): string {
  const message = textAt(state, "message");
  return message ? `: ${message}` : "";
}

export function faultOf(pod: JsonObject): string | undefined {
  const scheduled = conditionOf(pod, "PodScheduled");
  if (scheduled?.reason === "Unschedulable") return `Pod ${nameOf(pod)} fits on no node${causeIn(scheduled)}`;
  for (const container of [
    ...objectsAt(pod, "status", "initContainerStatuses"),
    ...objectsAt(pod, "status", "containerStatuses"),
  ]) {
    const waiting = objectAt(container, "state", "waiting");
    const reason = textAt(waiting, "reason") ?? "";
    if (faultReasons.includes(reason)) return `Pod ${nameOf(pod)} is in ${reason}${causeIn(waiting)}`;
  }
  return undefined;
}

const createdAt = (pod: JsonObject): number => Date.parse(textAt(pod, "metadata", "creationTimestamp") ?? "");
const revisionOf = (pod: JsonObject): unknown =>
  labelsOf(pod)["pod-template-hash"] ?? labelsOf(pod)["controller-revision-hash"];

/**
 * A fault of a Pod that was created before `bornBefore`, and so has had time to get over it. Only the newest revision
 * counts: the faults of older Pods may be just what the change is fixing.
 */
export function lastingFault(pods: JsonObject[], bornBefore: number): string | undefined {
  const living = pods.filter((pod) => !isTerminating(pod)).sort((a, b) => createdAt(b) - createdAt(a));
  const newest = living[0] && revisionOf(living[0]);
  return living
    .filter((pod) => revisionOf(pod) === newest && createdAt(pod) <= bornBefore)
    .map(faultOf)
    .find((fault) => fault !== undefined);
}

/** That the cluster has refused to create a workload's Pods since before `before`. Such Pods show no fault of their own. */
export function lastingRefusal(workload: JsonObject, before: number): string | undefined {
  const failure = conditionOf(workload, "ReplicaFailure");
  if (failure?.status !== "True" || failure.reason !== "FailedCreate") return undefined;
  const since = Date.parse(textAt(failure, "lastTransitionTime") ?? "");
  return since <= before ? `its Pods are refused${causeIn(failure)}` : undefined;
}

/** A StatefulSet or DaemonSet that is short of Pods. Neither has a condition for a refusal: only their events tell. */
export function mayBeRefused(workload: JsonObject): boolean {
  const counted = (field: string): number => numberAt(workload, "status", field) ?? 0;
  if (workload.kind === "DaemonSet") return counted("currentNumberScheduled") < counted("desiredNumberScheduled");
  return workload.kind === "StatefulSet" && counted("replicas") < (numberAt(workload, "spec", "replicas") ?? 1);
}

// Events are stamped to the second and by another clock, and one can come before the run that caused it has ended.
const eventSlackMs = 5000;

/**
 * As `lastingRefusal`, from a workload's events. They outlive their cause, so one counts only if it was seen again
 * since the workload was written, and until another Pod is made.
 */
export function refusalInEvents(
  events: JsonObject[],
  pods: JsonObject[],
  writtenAt: number,
  before: number,
): string | undefined {
  const lastSeen = (event: JsonObject): number => Date.parse(timeOfEvent(event));
  const firstSeen = (event: JsonObject): number => Date.parse(textAt(event, "firstTimestamp") ?? timeOfEvent(event));
  const standing = events
    .filter((event) => event.reason === "FailedCreate" && lastSeen(event) >= writtenAt - eventSlackMs)
    .filter((event) => pods.every((pod) => createdAt(pod) < lastSeen(event)))
    .sort((a, b) => lastSeen(b) - lastSeen(a));
  const [newest] = standing;
  const lasts = standing.some((event) => firstSeen(event) <= before);
  return newest && lasts ? `its Pods are refused${causeIn(newest)}` : undefined;
}
