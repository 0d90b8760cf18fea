import { listRevisions, readRevision, type RevisionContents } from "@/lib/db/revisions";
import { readDrift } from "@/lib/db/stack-checks";
import { findStack, listStacks as queryStacks, readInventory, type StackRecord } from "@/lib/db/stacks";
import { diffObjects } from "@/lib/diff/diff";
import { checkStackHealth } from "@/lib/execution/stack-health";
import { checkDrift } from "@/lib/execution/watch-drift";
import { type StackId, stackIdSchema, stackName } from "@/lib/intents/stack";
import { isSecret, maskSecret } from "@/lib/kube/masking";
import { clusterNameSchema, namespaceSchema } from "@/lib/kube/names";
import { targetKey } from "@/lib/kube/target";
import type { AppliedObject } from "@/lib/plan/plan";
import { parseInput, Problem } from "@/lib/plan/problem";
import type { Caller } from "@/lib/services/app";
import { summaryOf } from "@/lib/services/changes/read";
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

function stackSummaryOf(stack: StackRecord): StackSummary {
  const { id, revision, objectCount, deleted, lastChange, drift } = stack;
  return {
    ...id,
    name: id.stack,
    revision,
    objectCount,
    deleted,
    ...healthOfStack(stack),
    lastChange: summaryOf(lastChange),
    drift,
  };
}

export async function listStacks({ store, actor }: Caller, input: unknown): Promise<Page<StackSummary>> {
  const { items, next } = await queryStacks(store, actor, parseInput(stackListInput, input));
  return { items: items.map(stackSummaryOf), next };
}

export async function getStack(caller: Caller, input: unknown): Promise<StackView> {
  const { store } = caller;
  const stack = await loadVisibleStack(caller, parseInput(stackIdSchema, input));
  return {
    ...stackSummaryOf(stack),
    objects: [...(await readInventory(store, stack)).values()].map(({ target }) => target),
    revisions: await listRevisions(store, stack),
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
  { store }: Caller,
  stack: StackRecord,
  number: number,
): Promise<[RevisionSummary, RevisionContents]> {
  const [[summary], contents] = [await listRevisions(store, stack, number), await readRevision(store, stack, number)];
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
