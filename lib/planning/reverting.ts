/** A revert is its kind's inverse, planned like any request. This adds what the approver should know of the time between. */
import { loadChange, type ChangeRecord } from "@/lib/db/changes";
import { readCheckedIntent, readCheckedPlan } from "@/lib/db/documents";
import { readJournal } from "@/lib/db/journal";
import { revisionBefore } from "@/lib/db/stack-history";
import { findStack } from "@/lib/db/stacks";
import type { Reader } from "@/lib/db/store";
import type { PinnedIntent } from "@/lib/intents/intent";
import { stackName } from "@/lib/intents/stack";
import { printFieldPath, valueAt } from "@/lib/kube/field-path";
import { jsonEqual } from "@/lib/kube/json";
import { describeTarget, isKind } from "@/lib/kube/target";
import type { Finding } from "@/lib/plan/finding";
import { isRemoval, writingSteps, type Draft, type Step } from "@/lib/plan/plan";
import { versionOf } from "@/lib/workflow/change";
import { inverseOf, type Finished } from "./kinds";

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

/** A replan shows what an earlier run wrote as unchanged, so every run of the change counts. */
async function writtenSteps(store: Reader, change: ChangeRecord): Promise<{ written: Step[]; versions: number[] }> {
  const { id, runNumber: last } = change;
  const versions = new Set<number>();
  const written = new Map<string, Step>();
  for (let runNumber = 1; runNumber <= last; runNumber += 1) {
    const entries = await readJournal(store, { id, runNumber });
    const ids = new Set(
      entries.flatMap(({ state, stepId }) => (state === "written" || state === "unknown" ? stepId : [])),
    );
    if (ids.size === 0) continue;
    versions.add(versionOf(change, runNumber));
    for (const step of (await readCheckedPlan(store, { id, runNumber })).steps)
      if (ids.has(step.id)) written.set(step.id, { ...step, adopted: step.adopted ?? written.get(step.id)?.adopted });
  }
  return { written: [...written.values()], versions: [...versions] };
}

export async function readDone(store: Reader, change: ChangeRecord): Promise<Finished> {
  const { written, versions } = await writtenSteps(store, change);
  // What is undone is the request that wrote, whatever it has been amended to since.
  const asked = (runNumber: number): Promise<PinnedIntent> => readCheckedIntent(store, { id: change.id, runNumber });
  const { pinned, reverts, kept, ...intent } = await asked(versions.at(-1) ?? change.runNumber);
  const { stack } = await readCheckedPlan(store, change);
  // A revision holds all of a stack as it was. Any other inverse knows only the values before its own version's writes.
  let isMixed = false;
  for (const version of versions.length > 1 ? versions : []) {
    const one = await asked(version);
    isMixed ||= one.type !== "stack-apply" || one.restore === true;
  }
  return { intent, written, isMixed, earlierRevision: stack && (await revisionBefore(store, stack.id, change)) };
}

async function laterStackChange(store: Reader, change: ChangeRecord, { stack }: Draft): Promise<Finding[]> {
  const last = stack && (await findStack(store, stack.id))?.lastChange;
  if (!stack || !last || last.id === change.id) return [];
  const message = `The stack ${stackName(stack.id)} has been changed again since #${change.number}, last by #${last.number}. The revert undoes that later work too.`;
  return [{ code: "changed-since", severity: "warning", message }];
}

function stuckPodNotes(change: ChangeRecord, draft: Draft): Finding[] {
  if (change.health === "healthy") return [];
  const message =
    "A StatefulSet does not replace a Pod that is not ready, even after a revert. If one is stuck, the revert's page offers the request that evicts it, once the revert has run.";
  return writingSteps(draft)
    .filter(
      ({ target, fields }) => isKind(target, "apps", "StatefulSet") && fields.some(({ at }) => at[1] === "template"),
    )
    .map(({ target }) => ({ code: "stuck-pod", severity: "info", target, message }));
}

/** Part of every plan of a revert, so that later work counts towards its risk, and is looked for again in a replan. */
export async function asRevert(store: Reader, revertedId: string, draft: Draft): Promise<Draft> {
  const change = await loadChange(store, revertedId);
  const done = await readDone(store, change);
  const inverse = inverseOf(done);
  const note = "note" in inverse ? inverse.note : undefined;
  const findings: Finding[] = [
    // The values are stored ones, which nobody typed, and of which nothing may be told.
    ...draft.findings.filter(({ code }) => code !== "trailing-newline"),
    ...(await laterStackChange(store, change, draft)),
    ...laterWorkFindings(done.written, writingSteps(draft)),
    ...(note ? [{ code: "revert-note", severity: "info", message: note } as const] : []),
    ...stuckPodNotes(change, draft),
  ];
  return { ...draft, findings, title: `Revert #${change.number}: ${draft.title}` };
}
