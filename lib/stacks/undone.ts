import { stackManager } from "@/lib/cluster/owner";
import type { Subject } from "@/lib/cluster/subject";
import { valueAt } from "@/lib/kube/field-path";
import { isManagedBy, managerOf } from "@/lib/kube/managed-fields";
import { fieldInPlace } from "@/lib/plan/compare";
import type { Field, Step } from "@/lib/plan/plan";

/** An apply answers only for what it sent. The stack loses a field's ownership when someone else changes it. */
export function isUndone({ operation }: Step, field: Field, { live, document }: Subject): boolean {
  if (fieldInPlace(field, document)) return false;
  if (operation.verb !== "apply") return true;
  const wasSent = (valueAt(operation.object, field.at) ?? null) !== null;
  return (
    wasSent && !isManagedBy(live, stackManager(operation.owner), field.at) && managerOf(live, field.at) !== undefined
  );
}
