/** A revert is its kind's inverse, planned like any request. This adds what the approver should know of the time between. */
import { loadChange, type ChangeRecord } from "@/lib/db/changes";
import { findStack } from "@/lib/db/stacks";
import type { Reader } from "@/lib/db/store";
import type { PinnedSingle } from "@/lib/intents/intent";
import { isSameStack, stackName } from "@/lib/intents/stack";
import { printFieldPath, valueAt } from "@/lib/kube/field-path";
import { jsonEqual } from "@/lib/kube/json";
import { describeTarget, isKind } from "@/lib/kube/target";
import type { Finding } from "@/lib/plan/finding";
import { isRemoval, writingSteps, type Draft, type Step } from "@/lib/plan/plan";
import { earlierSteps, type Occasion, type Planning } from "@/lib/planning/preview/planning";
import { readDid, undoingOf, type Did } from "./inverses";
import { inverseOf } from "./kinds";

const mostNamed = 3;

function whatIsLost(done: Step, undo: Step, earlier: Step[]): string | undefined {
  // A replace may have stopped between its deletion and its create.
  if (!undo.basis && done.effect !== "update") return undefined;
  if (!undo.basis) return "has been deleted since the change that this reverts. The revert makes it again.";
  if (isRemoval(done.effect) || (done.effect === "update" && done.basis?.uid !== undo.basis.uid))
    return "has been made anew since the change that this reverts. The revert writes over the new object.";
  const overwritten = isRemoval(undo.effect) ? done.fields : undo.fields;
  // What an earlier stage of this revert overwrites has been judged there.
  const judged = earlier.flatMap(({ id, fields }) => (id === undo.id ? fields : []));
  const exempt = new Set(
    [...done.fields.filter((field) => field.deferred), ...judged].map(({ at }) => printFieldPath(at)),
  );
  const paths = overwritten
    .filter(({ at, autoscaled }) => !autoscaled && !jsonEqual(valueAt(done.after, at), valueAt(undo.before, at)))
    // A step that could not be dry-run shows what was sent, without the cluster's defaults.
    .filter(({ at }) => done.verified || valueAt(done.after, at) !== undefined)
    .map(({ at }) => printFieldPath(at))
    .filter((path) => !exempt.has(path));
  if (paths.length === 0) return undefined;
  const more = paths.length > mostNamed ? ` and ${paths.length - mostNamed} more` : "";
  return `has been changed again since: ${paths.slice(0, mostNamed).join(", ")}${more}. The revert undoes that later work too.`;
}

/** Where the steps of a revert would undo more than the written steps of the change that it reverts. */
function laterWorkFindings(written: Step[], undoing: Step[], earlier: Step[]): Finding[] {
  const byId = new Map(written.map((step) => [step.id, step]));
  return undoing.flatMap((undo): Finding[] => {
    const { target } = undo;
    const done = byId.get(undo.id);
    if (done?.adopted && isRemoval(undo.effect)) {
      const message = `${describeTarget(target)} was there before the stack adopted it, and the revert deletes it.`;
      return [{ code: "deletes-adopted", severity: "warning", target, message }];
    }
    const lost = done && whatIsLost(done, undo, earlier);
    return lost
      ? [{ code: "changed-since", severity: "warning", target, message: `${describeTarget(target)} ${lost}` }]
      : [];
  });
}

/** A way back is cut by part, so it can hold the inverse of a request that never wrote. That should have nothing to do. */
function strangersWork(undoing: Step[]): Finding[] {
  const onlyRestarts = ({ effect, fields }: Step): boolean =>
    effect === "update" && fields.every(({ restartTime }) => restartTime);
  return undoing
    .filter((step) => !onlyRestarts(step))
    .map(({ target }) => {
      const message = `${describeTarget(target)} has been changed by someone else since. The revert undoes that work.`;
      return { code: "changed-since", severity: "warning", target, message };
    });
}

/** A stack that several stages apply is undone as one, whichever of them was the last to write. */
function didFor(all: Did[], { undoing }: PinnedSingle, { stack }: Draft): Did | undefined {
  return all.find((did) => (stack && did.stack ? isSameStack(stack.id, did.stack) : did.key === undoing?.key));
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
  { store, occasion, earlierParts }: Planning,
  intent: PinnedSingle & { reverts: string },
  draft: Draft,
): Promise<Draft> {
  const reading = known.get(occasion) ?? readReverted(store, intent.reverts);
  known.set(occasion, reading);
  const { change, all } = await reading;
  const did = didFor(all, intent, draft) ?? (change.requests ? undefined : all[0]);
  const inverse = did && inverseOf(did);
  const note = inverse && "note" in inverse ? inverse.note : undefined;
  const findings: Finding[] = [
    // The values are stored ones, which nobody typed, and of which nothing may be told.
    ...draft.findings.filter(({ code }) => code !== "trailing-newline"),
    ...(await laterStackChange(store, change, draft)),
    ...(did
      ? laterWorkFindings(did.written, writingSteps(draft), earlierSteps(earlierParts, intent.cluster))
      : strangersWork(writingSteps(draft))),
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
