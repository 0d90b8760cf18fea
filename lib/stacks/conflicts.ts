import { hasStatus } from "@/lib/cluster/error";
import { actionManager } from "@/lib/cluster/write";
import { printFieldPath, valueAt } from "@/lib/kube/field-path";
import { jsonEqual } from "@/lib/kube/json";
import { resolveServerPath } from "@/lib/kube/server-path";
import { describeTarget } from "@/lib/kube/target";
import type { Finding } from "@/lib/plan/finding";
import type { Apply, Step } from "@/lib/plan/plan";
import { stackManager } from "@/lib/cluster/owner";

/** `field` is in the API server's notation. */
export type Conflict = { field: string; manager: string };

export function conflictsOf(error: unknown): Conflict[] {
  if (!hasStatus(error, 409)) return [];
  return error.causes
    .filter(({ reason }) => reason === "FieldManagerConflict")
    .map(({ field = "", message }) => ({
      field,
      manager: /^conflict with "((?:[^"\\]|\\.)*)"/.exec(message)?.[1] ?? message,
    }));
}

export function conflictFindings(conflicts: Conflict[], step: Step, { owner, takeOver }: Apply): Finding[] {
  const { target, before, after } = step;
  return conflicts.flatMap(({ field, manager }): Finding[] => {
    const at = resolveServerPath(field, before);
    // The server looks for conflicts before it normalises values, so it finds one between 1000m and 1.
    const isSameValue = at && jsonEqual(valueAt(before, at), valueAt(after, at));
    if (isSameValue || manager === stackManager(owner)) return [];

    const path = at ? printFieldPath(at) : field.replace(/^\./, "");
    const finding = { code: "field-conflict", target, path };
    const what = `${path} of ${describeTarget(target)}`;
    if (manager === actionManager) {
      return [
        {
          ...finding,
          severity: "warning",
          message: `An earlier request through Countersign set ${what}, and this overwrites it.`,
        },
      ];
    }
    const message = takeOver
      ? `This takes ${what} over from the manager "${manager}", which may set it back.`
      : `The manager "${manager}" owns ${what}, with another value. Remove the field from the manifest, or choose to take fields over.`;
    return [{ ...finding, severity: takeOver ? "warning" : "blocker", message }];
  });
}
