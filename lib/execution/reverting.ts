import { loadChange, type ChangeRecord } from "@/lib/db/changes";
import { readCheckedIntent, readCheckedPlan } from "@/lib/db/documents";
import { readResults } from "@/lib/db/journal";
import { revisionBefore } from "@/lib/db/stack-history";
import { findStack } from "@/lib/db/stacks";
import type { Reader } from "@/lib/db/store";
import { stackName } from "@/lib/intents/stack";
import { isKind } from "@/lib/kube/target";
import { oldObjectStepId } from "@/lib/plan/attempt";
import type { Finding } from "@/lib/plan/finding";
import { inverseOf, type Done } from "@/lib/plan/inverse";
import { laterWorkFindings } from "@/lib/plan/later-work";
import { writingSteps, type Draft } from "@/lib/plan/plan";

export async function readDone(store: Reader, change: ChangeRecord): Promise<Done> {
  const { pinned, reverts, ...intent } = await readCheckedIntent(store, change);
  const plan = await readCheckedPlan(store, change);
  const results = (await readResults(store, change)).filter(({ state }) => state === "written" || state === "unknown");
  const ids = new Set(results.map(({ stepId }) => stepId));
  const written = plan.steps.filter(({ id }) => ids.has(id) || ids.has(oldObjectStepId(id)));
  return { intent, written, earlierRevision: plan.stack && (await revisionBefore(store, plan.stack.id, change)) };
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
    ...draft.findings,
    ...(await laterStackChange(store, change, draft)),
    ...laterWorkFindings(done.written, writingSteps(draft)),
    ...(note ? [{ code: "revert-note", severity: "info", message: note } as const] : []),
    ...stuckPodNotes(change, draft),
  ];
  return { ...draft, findings, title: `Revert #${change.number}: ${draft.title}` };
}
