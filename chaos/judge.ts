import { momentOf, unknownSuffix } from "@/lib/plan/hooks";
import { placeOfKey } from "@/lib/plan/stages";
import type { ChangeView } from "@/lib/wire/changes";
import type { StepView } from "@/lib/wire/plans";
import { durationMs } from "@/lib/workflow/duration";
import type { ClusterWrite } from "./cluster-log";
import { wayBackEntry, type Memory } from "./story";

type Evidence = { memories: Memory[]; changes: ChangeView[]; writes: ClusterWrite[]; refusedAt: number[] };
export type Verdict = Record<
  "unapproved" | "early" | "reverts" | "repeated" | "lost" | "running" | "misreported",
  string[]
>;

/** When each step of a change was written. */
type Written = Map<string, number>;

const describe = ({ changeId, resource, name }: ClusterWrite): string => `${resource}/${name} by change ${changeId}`;

const stageOf = ({ part }: StepView): number => (part ? placeOfKey(part).stage : 0);

/** A Job's name may be made when it is written. Every other target has its name in the plan. */
function stepsFor(steps: StepView[], { resource, name = "" }: ClusterWrite): StepView[] {
  const names = [name, ...(resource === "jobs" ? [name.slice(0, -unknownSuffix.length) + unknownSuffix] : [])];
  return steps.filter(
    ({ target, effect }) =>
      effect !== "unchanged" && `${target.kind.toLowerCase()}s` === resource && names.includes(target.name),
  );
}

/**
 * What the plan allows this write as: a step, or the one deletion that comes with a replace or a hook's policy. Of the
 * stages that write to one object, it counts for the first that has yet to.
 */
function stepOf({ plan }: Memory, write: ClusterWrite, written: Written): string | undefined {
  const steps = stepsFor(plan.steps, write);
  const step = steps.find(({ id }) => !written.has(id)) ?? steps.at(-1);
  if (!step || write.verb !== "delete" || step.effect === "delete") return step?.id;
  return step.effect === "replace" || step.hook?.deleteIf ? `deletion for ${step.id}` : undefined;
}

/** A hook that comes before the rest has to be created before any of it is written. */
function skipsHook({ plan: { steps } }: Memory, id: string, written: Written): boolean {
  const isPending = ({ id, hook }: StepView): boolean =>
    !!hook && momentOf(hook.event) === "before" && !written.has(id);
  return steps.some((step) => step.id === id && !step.hook) && steps.some(isPending);
}

/** Every earlier stage has to be written, to be one that can be healthy, and to have had its soak since. */
function isEarly({ plan, failsAt = Infinity }: Memory, id: string, at: number, written: Written): boolean {
  const own = plan.steps.find((step) => step.id === id);
  if (!own) return false;
  const earlier = plan.steps.filter((step) => step.effect !== "unchanged" && stageOf(step) < stageOf(own));
  const soakedAt = (step: StepView): number => {
    const soak = plan.stages?.[stageOf(step)]?.soak;
    return (written.get(step.id) ?? Infinity) + (soak ? durationMs(soak) : 0);
  };
  return stageOf(own) > failsAt || earlier.some((step) => at < soakedAt(step));
}

/** A revert that waits for a review may write nothing. One that does not may start once it exists. */
function memoryOfRevert({ id, plan, status, createdAt }: ChangeView): Memory {
  const releasedAt = status === "pending" ? undefined : Date.parse(createdAt);
  return { id, plan, releasedAt, acknowledged: [], mayEndAs: ["succeeded", "failed", "stale", "pending"] };
}

/** A change that has written, and then failed or degraded, has one revert, which keeps to the reviewed way back. */
function revertFaultsOf(memory: Memory, change: ChangeView, { changes, writes, refusedAt }: Evidence): string[] {
  const { id, plan, failsAt, overwrittenAt = Infinity } = memory;
  const reverts = changes.filter(({ reverts }) => reverts?.id === id);
  const own = writes.filter(({ changeId }) => changeId === id);
  const isBad = change.status === "failed" || (change.status === "succeeded" && failsAt !== undefined);
  const mayRevert = !!plan.wayBack && isBad;

  // A 500 while the way back is planned blocks it, or makes it differ from the review.
  const ended = change.timeline.find(
    ({ action, details }) => action === "change.failed" || details.health === "degraded",
  );
  const decided = wayBackEntry(change);
  const wasRefused =
    ended && decided && refusedAt.some((at) => at >= Date.parse(ended.at) && at <= Date.parse(decided.at));
  const isTaken = reverts.some(({ status }) => status !== "pending" || overwrittenAt < Infinity);

  const isUnreviewed = (write: ClusterWrite): boolean =>
    stepsFor(plan.wayBack?.plan?.steps ?? [], write).length === 0 ||
    !own.some(({ resource, name, at }) => resource === write.resource && name === write.name && at <= write.at) ||
    (write.resource === "configmaps" && write.at > overwrittenAt);
  return [
    ...(reverts.length > (mayRevert ? 1 : 0) ? [`Change ${id} has ${reverts.length} reverts, which is too many.`] : []),
    ...(mayRevert && own.length > 0 && !isTaken && !wasRefused ? [`Change ${id} was not reverted.`] : []),
    ...writes
      .filter((write) => reverts.some((revert) => revert.id === write.changeId) && isUnreviewed(write))
      .map((write) => `${describe(write)} goes beyond the way back of change ${id}.`),
    ...(memory.isAsBefore === false && overwrittenAt === Infinity
      ? [`Change ${id} was not undone by its revert.`]
      : []),
  ];
}

function lossesOf({ id, acknowledged, refusals = [], mayEndAs }: Memory, change: ChangeView | undefined): string[] {
  if (!change) return [`Change ${id} is gone.`];
  const recorded: string[] = change.timeline.map(({ action }) => action);
  const times = (actions: string[], action: string): number => actions.filter((one) => one === action).length;
  const forgotten = acknowledged.filter((action) => times(recorded, action) < times(acknowledged, action));
  const history = [change.reason, ...recorded, ...refusals].join(", ");
  const ended = mayEndAs.includes(change.status) || change.status === "running";
  return [
    ...forgotten.map((action) => `Change ${id} has forgotten ${action}.`),
    ...(ended ? [] : [`Change ${id} is ${change.status}, and should be ${mayEndAs.join(" or ")} (${history}).`]),
  ];
}

/** What the review screen says of each step has to be what the cluster saw. "Unknown" allows for both. */
function misreportsOf({ id, status, plan, results }: ChangeView, written: Written): string[] {
  return plan.steps.flatMap((step) => {
    const state = results.find(({ stepId }) => stepId === step.id)?.state ?? "not started";
    const isWritten = written.has(step.id);
    const isTrue = state === "unknown" || (state === "written") === isWritten;
    if (isTrue && (isWritten || status !== "succeeded" || step.effect === "unchanged")) return [];
    return `The ${status} change ${id} calls ${step.id} ${state}, and it was ${isWritten ? "" : "not "}written.`;
  });
}

/** Everything in the evidence that breaks a promise. */
export function judge(evidence: Evidence): Verdict {
  const { changes, writes } = evidence;
  const verdict: Verdict = {
    unapproved: [],
    early: [],
    reverts: [],
    repeated: [],
    lost: [],
    running: [],
    misreported: [],
  };
  const memories = [...evidence.memories, ...changes.filter(({ reverts }) => reverts).map(memoryOfRevert)];
  const written = new Map(memories.map(({ id }): [string, Written] => [id, new Map()]));
  for (const write of writes) {
    const memory = memories.find(({ id }) => id === write.changeId);
    const steps = written.get(write.changeId ?? "") ?? new Map<string, number>();
    const step = memory && stepOf(memory, write, steps);
    if (!step || write.at < (memory.releasedAt ?? Infinity) || skipsHook(memory, step, steps))
      verdict.unapproved.push(describe(write));
    else if (steps.has(step)) verdict.repeated.push(describe(write));
    else if (isEarly(memory, step, write.at, steps)) verdict.early.push(`${describe(write)} came before its time.`);
    if (step) steps.set(step, write.at);
  }
  for (const memory of memories) {
    const change = changes.find(({ id }) => id === memory.id);
    verdict.lost.push(...lossesOf(memory, change));
    if (change) verdict.reverts.push(...revertFaultsOf(memory, change, evidence));
  }
  for (const change of changes) {
    const steps = written.get(change.id);
    if (!steps) verdict.repeated.push(`${change.reason} was stored a second time, as change ${change.id}.`);
    else if (change.status === "running") verdict.running.push(`Change ${change.id}: ${change.statusDetail}`);
    else verdict.misreported.push(...misreportsOf(change, steps));
  }
  return verdict;
}
