import { findChanges } from "@/lib/db/changes";
import { readWaits } from "@/lib/db/journal";
import { listRevisions, readRevision, type RevisionContents } from "@/lib/db/revisions";
import { readDrift } from "@/lib/db/stack-checks";
import { findStack, listStacks as queryStacks, readInventory, type StackRecord } from "@/lib/db/stacks";
import type { Reader } from "@/lib/db/store";
import { diffObjects } from "@/lib/diff/diff";
import { checkStackHealth } from "@/lib/execution/stack-health";
import { checkDrift } from "@/lib/execution/watch-drift";
import { isSameStack, type StackId, stackIdSchema, stackName } from "@/lib/intents/stack";
import { isSecret, maskSecret } from "@/lib/kube/masking";
import { clusterNameSchema, namespaceSchema } from "@/lib/kube/names";
import { targetKey } from "@/lib/kube/target";
import type { AppliedObject } from "@/lib/plan/plan";
import { parseInput, Problem } from "@/lib/plan/problem";
import { endTask, qualified } from "@/lib/plan/stages";
import type { Caller } from "@/lib/services/app";
import { summaryFor } from "@/lib/services/changes/read";
import { countingNumber, pageInput } from "@/lib/services/paging";
import { withinPlanningLimits } from "@/lib/services/planning-limit";
import type { Page } from "@/lib/wire/lists";
import { viewStep } from "@/lib/wire/plan-view";
import type { StepView } from "@/lib/wire/plans";
import type {
  RevisionDiff,
  RevisionSummary,
  RevisionView,
  StackHealth,
  StackSummary,
  StackView,
} from "@/lib/wire/stacks";
import { hasRoleIn } from "@/lib/workflow/grants";
import { shareOf } from "@/lib/workflow/partial";

/** A stack that the actor may not see, all of it, is answered like one that does not exist. */
async function loadVisibleStack({ store, actor }: Caller, id: StackId): Promise<StackRecord> {
  const stack = await findStack(store, id);
  if (stack && hasRoleIn(actor, "viewer", stack.places)) return stack;
  throw new Problem(
    "not-found",
    `There is no stack ${stackName(id)} in ${id.cluster}, or your grants do not cover it.`,
  );
}

export const stackListInput = pageInput.extend({
  cluster: clusterNameSchema.optional(),
  namespace: namespaceSchema.optional(),
});

export function healthOfStack({ deleted, health }: StackRecord): StackHealth {
  const healthDetail = deleted ? "It has been deleted." : "Its objects have not been looked at since its last change.";
  return health?.shown ?? { health: "unknown", healthDetail, ailing: [] };
}

/** A sequence can soak, or fail elsewhere, long after it has left this stack whole. */
export async function isPartDone(store: Reader, { id, lastChange }: StackRecord): Promise<boolean> {
  if (!lastChange.requests || lastChange.status === "succeeded") return false;
  const ends = lastChange.requests
    .filter(({ summary }) => summary?.stack && isSameStack(summary.stack, id))
    .map(({ part }) => qualified(part, endTask));
  return (await readWaits(store, lastChange)).findLast(({ waitId }) => ends.includes(waitId))?.state === "in-place";
}

/** A sequence's title and health are those of all its parts. */
async function revisionsFor({ store, actor }: Caller, stack: StackRecord, only?: number): Promise<RevisionSummary[]> {
  const revisions = await listRevisions(store, stack, only);
  const where = { type: "sequence", revisions: { some: { stackNumber: stack.number, number: only } } };
  const shares = new Map((await findChanges(store, { where })).map((change) => [change.id, shareOf(actor, change)]));
  return revisions.map((revision) => {
    const share = shares.get(revision.change.id);
    if (!share) return revision;
    return { ...revision, change: { ...revision.change, title: share.title, reason: share.reason }, health: undefined };
  });
}

async function stackSummaryOf(caller: Caller, stack: StackRecord): Promise<StackSummary> {
  const { id, revision, objectCount, deleted, lastChange, drift } = stack;
  return {
    ...id,
    name: id.stack,
    revision,
    objectCount,
    deleted,
    ...healthOfStack(stack),
    lastChange: summaryFor(caller.actor, lastChange, id.cluster),
    partDone: (await isPartDone(caller.store, stack)) || undefined,
    drift,
  };
}

export async function listStacks(caller: Caller, input: unknown): Promise<Page<StackSummary>> {
  const { store, actor } = caller;
  const { items, next } = await queryStacks(store, actor, parseInput(stackListInput, input));
  return { items: await Promise.all(items.map((stack) => stackSummaryOf(caller, stack))), next };
}

export async function getStack(caller: Caller, input: unknown): Promise<StackView> {
  const { store } = caller;
  const stack = await loadVisibleStack(caller, parseInput(stackIdSchema, input));
  return {
    ...(await stackSummaryOf(caller, stack)),
    objects: [...(await readInventory(store, stack)).values()].map(({ target }) => target),
    revisions: await revisionsFor(caller, stack),
    drift: await readDrift(store, stack),
  };
}

export async function checkStackDrift(caller: Caller, input: unknown): Promise<StackView> {
  const { id } = await loadVisibleStack(caller, parseInput(stackIdSchema, input));
  await withinPlanningLimits(caller, { cluster: id.cluster }, () =>
    // Side by side, so that a cluster that does not answer is waited for once.
    Promise.all([checkDrift(caller, id), checkStackHealth(caller, id)]),
  );
  return getStack(caller, id);
}

const revisionNumber = countingNumber("A revision is a whole number, from 1.");
export const revisionInput = stackIdSchema.extend({ number: revisionNumber });
export const diffInput = stackIdSchema.extend({ from: revisionNumber, to: revisionNumber });

async function loadRevision(
  caller: Caller,
  stack: StackRecord,
  number: number,
): Promise<[RevisionSummary, RevisionContents]> {
  const [[summary], contents] = [
    await revisionsFor(caller, stack, number),
    await readRevision(caller.store, stack, number),
  ];
  if (!summary || !contents)
    throw new Problem("not-found", `The stack ${stackName(stack.id)} has no revision ${number}.`);
  return [summary, contents];
}

export async function getRevision(caller: Caller, input: unknown): Promise<RevisionView> {
  const { number, ...id } = parseInput(revisionInput, input);
  const [summary, { files, applied, chart }] = await loadRevision(caller, await loadVisibleStack(caller, id), number);
  return {
    ...summary,
    chart: chart?.shown,
    files,
    objects: applied.map(({ target, sent }) => (isSecret(target) ? maskSecret(sent) : sent)),
  };
}

function stepsBetween(cluster: string, from: AppliedObject[], to: AppliedObject[]): StepView[] {
  const byKey = (objects: AppliedObject[]): Map<string, AppliedObject> =>
    new Map(objects.map((one) => [targetKey(one.target), one]));
  const [earlier, later] = [byKey(from), byKey(to)];
  return [...new Map([...earlier, ...later])].map(([id, { target }]) => {
    const [before, after] = [earlier.get(id)?.sent, later.get(id)?.sent];
    const fields = after ? diffObjects(before, after) : [];
    const effect = !after ? "delete" : !before ? "create" : fields.length > 0 ? "update" : "unchanged";
    return viewStep({ id, cluster, target, effect, verified: true, fields, before, after });
  });
}

export async function diffRevisions(caller: Caller, input: unknown): Promise<RevisionDiff> {
  const { from, to, ...id } = parseInput(diffInput, input);
  const stack = await loadVisibleStack(caller, id);
  const [[, earlier], [, later]] = [await loadRevision(caller, stack, from), await loadRevision(caller, stack, to)];
  return { from, to, steps: stepsBetween(id.cluster, earlier.applied, later.applied) };
}
