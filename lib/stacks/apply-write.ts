import { withField, valueAt, type FieldPath } from "@/lib/kube/field-path";
import { jsonEqual, numberAt, type JsonObject } from "@/lib/kube/json";
import { isManagedBy } from "@/lib/kube/managed-fields";
import { resourceVersionOf, uidOf } from "@/lib/kube/metadata";
import { groupOf, type Target } from "@/lib/kube/target";
import { withMetadata } from "@/lib/plan/attempt";
import type { Apply, Write } from "@/lib/plan/plan";
import { isOwnedBy, stackManager } from "@/lib/cluster/owner";

export const replicasPath = ["spec", "replicas"];
const clientSideApply = "kubectl-client-side-apply";

/**
 * A count that the stack set and its manifest no longer has. An apply without it would scale the workload to 1, so it
 * is sent along until another manager, such as an autoscaler, takes the field.
 */
export function heldReplicas(
  target: Target,
  { object, owner }: Apply,
  live: JsonObject | undefined,
): number | undefined {
  if (!live || groupOf(target) !== "apps" || (valueAt(object, replicasPath) ?? null) !== null) return undefined;
  return isManagedBy(live, stackManager(owner), replicasPath) ? numberAt(live, ...replicasPath) : undefined;
}

export function applyWrite(target: Target, operation: Apply, live: JsonObject | undefined): Write {
  const manager = stackManager(operation.owner);
  // No object has the resourceVersion 1, and an apply ignores it when it creates. So it means "create only".
  if (!live) return { verb: "apply", target, manager, body: withMetadata(operation.object, { resourceVersion: "1" }) };
  const replicas = heldReplicas(target, operation, live);
  const object = replicas === undefined ? operation.object : withField(operation.object, replicasPath, replicas);
  const body = withMetadata(object, { uid: uidOf(live), resourceVersion: resourceVersionOf(live) });
  // After the write, not before: the apply would then remove fields that its dry run kept.
  const absorb = isOwnedBy(live, operation.owner) ? [manager] : [manager, clientSideApply];
  return { verb: "apply", target, manager, body, absorb };
}

function without(object: JsonObject, path: FieldPath, sent: JsonObject): JsonObject {
  const rest = withField(object, path, undefined);
  const parent = path.slice(0, -1);
  const isLeftEmpty = [{}, []].some((empty) => jsonEqual(valueAt(rest, parent), empty));
  return isLeftEmpty && valueAt(sent, parent) === undefined ? without(rest, parent, sent) : rest;
}

/** An apply leaves what others added. To remove that in the same write, its dry run's result is sent whole, less those fields. */
export function restoringWrite(apply: Write, result: JsonObject, remove: FieldPath[]): Write {
  return { ...apply, verb: "put", body: remove.reduce((object, path) => without(object, path, apply.body), result) };
}
