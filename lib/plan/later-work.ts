import { printFieldPath, valueAt } from "@/lib/kube/field-path";
import { jsonEqual } from "@/lib/kube/json";
import { describeTarget } from "@/lib/kube/target";
import type { Finding } from "./finding";
import { isRemoval, type Step } from "./plan";

const mostNamed = 3;

function whatIsLost(done: Step, undo: Step): string | undefined {
  if (!undo.basis) return undefined;
  if (isRemoval(done.effect) || (done.effect === "update" && done.basis?.uid !== undo.basis.uid))
    return "has been made anew since the change that this reverts. The revert writes over the new object.";
  const overwritten = isRemoval(undo.effect) ? done.fields : undo.fields;
  const deferred = new Set(done.fields.filter((field) => field.deferred).map(({ at }) => printFieldPath(at)));
  const paths = overwritten
    .filter(({ at, autoscaled }) => !autoscaled && !jsonEqual(valueAt(done.after, at), valueAt(undo.before, at)))
    // A step that could not be dry-run shows what was sent, without the cluster's defaults.
    .filter(({ at }) => done.verified || valueAt(done.after, at) !== undefined)
    .map(({ at }) => printFieldPath(at))
    .filter((path) => !deferred.has(path));
  if (paths.length === 0) return undefined;
  const more = paths.length > mostNamed ? ` and ${paths.length - mostNamed} more` : "";
  return `has been changed again since: ${paths.slice(0, mostNamed).join(", ")}${more}. The revert undoes that later work too.`;
}

/** Where the steps of a revert would undo more than the written steps of the change that it reverts. */
export function laterWorkFindings(written: Step[], undoing: Step[]): Finding[] {
  const byId = new Map(written.map((step) => [step.id, step]));
  return undoing.flatMap((undo): Finding[] => {
    const { target } = undo;
    const done = byId.get(undo.id);
    if (done?.adopted && isRemoval(undo.effect)) {
      const message = `${describeTarget(target)} was there before the stack adopted it, and the revert deletes it.`;
      return [{ code: "deletes-adopted", severity: "warning", target, message }];
    }
    const lost = done && whatIsLost(done, undo);
    return lost
      ? [{ code: "changed-since", severity: "warning", target, message: `${describeTarget(target)} ${lost}` }]
      : [];
  });
}
