/** A revert is its kind's inverse, planned like any request. This adds what the approver should know of the time between. */
import { loadChange, type ChangeRecord } from "@/lib/db/changes";
import { findStack } from "@/lib/db/stacks";
import type { Reader } from "@/lib/db/store";
import type { PinnedSingle } from "@/lib/intents/intent";
import { stackName } from "@/lib/intents/stack";
import { printFieldPath, valueAt } from "@/lib/kube/field-path";
import { jsonEqual } from "@/lib/kube/json";
import { describeTarget, isKind } from "@/lib/kube/target";
import type { Finding } from "@/lib/plan/finding";
import { isRemoval, writingSteps, type Draft, type Step } from "@/lib/plan/plan";
import type { Occasion, Planning } from "@/lib/planning/preview/planning";
import { readDid, undoingOf, type Did } from "./inverses";
import { inverseOf } from "./kinds";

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

// Each intent of a sequence's revert asks, and the answer takes reading every run.
const known = new WeakMap<Occasion, Promise<{ change: ChangeRecord; all: Did[] }>>();

async function readReverted(store: Reader, id: string): Promise<{ change: ChangeRecord; all: Did[] }> {
  const change = await loadChange(store, id);
  return { change, all: await readDid(store, change) };
}

/** Part of every plan of a revert, so that later work counts towards its risk, and is looked for again in a replan. */
export async function asRevert(
  { store, occasion }: Planning,
  { reverts, undoing }: PinnedSingle & { reverts: string },
  draft: Draft,
): Promise<Draft> {
  const reading = known.get(occasion) ?? readReverted(store, reverts);
  known.set(occasion, reading);
  const { change, all } = await reading;
  const did = all.find(({ key }) => key === undoing?.key) ?? (change.requests ? undefined : all[0]);
  const inverse = did && inverseOf(did);
  const note = inverse && "note" in inverse ? inverse.note : undefined;
  const findings: Finding[] = [
    // The values are stored ones, which nobody typed, and of which nothing may be told.
    ...draft.findings.filter(({ code }) => code !== "trailing-newline"),
    ...(await laterStackChange(store, change, draft)),
    ...laterWorkFindings(did?.written ?? [], writingSteps(draft)),
    ...(note ? [{ code: "revert-note", severity: "info", message: note } as const] : []),
    ...stuckPodNotes(change, draft),
  ];
  return { ...draft, findings, title: change.requests ? draft.title : `Revert #${change.number}: ${draft.title}` };
}

/** Its parts have the rest. This names the intents that no part undoes. */
export async function asRevertOfSequence<Whole extends Draft>(store: Reader, id: string, draft: Whole): Promise<Whole> {
  const { change, all } = await readReverted(store, id);
  const { lasting } = undoingOf(
    all.filter((did) => "why" in inverseOf(did)),
    { isSequence: true },
  );
  const notes = lasting.map((message): Finding => ({ code: "revert-note", severity: "info", message }));
  return { ...draft, findings: [...draft.findings, ...notes], title: `Revert #${change.number}: ${change.title}` };
}
