import { actionOf } from "@/components/plans/step-words";
import { clustersOf, planOfPart } from "@/components/plans/stage-groups";
import { count } from "@/components/ui/count";
import { describeTarget } from "@/lib/kube/target";
import { describeStage } from "@/lib/plan/stages";
import type { ChangeView } from "@/lib/wire/changes";
import type { StageView, StepView } from "@/lib/wire/plans";
import { progressOf } from "./phase-progress";
import { isDone } from "./run-rows";
import { progressOfStages } from "./stage-progress";

function named(steps: StepView[]): string {
  return steps[0] && steps.length === 1 ? describeTarget(steps[0].target) : count(steps.length, "object");
}

function leftOfSequence(change: ChangeView, stages: StageView[]): string[] {
  const progress = progressOfStages(stages, change);
  const reached = change.stage ?? -1;
  return stages.flatMap((stage, index) => {
    const name = describeStage(stages, index);
    if (index > reached) return `${name} will not be started.`;
    if (progress?.[index]?.state !== "writing")
      return `${name} stays as it was written, on ${clustersOf([stage]).join(", ")}.`;
    return stage.parts.flatMap((part) =>
      leftOfPlan({ ...change, plan: planOfPart(change.plan, part) }).map(
        (left) => `${name}, on ${part.cluster}: ${left}`,
      ),
    );
  });
}

/** What a cancel at this moment would leave behind, beyond what every cancel does. */
export function leftByCancel(change: ChangeView): string[] {
  const { stages, wayBack } = change.plan;
  const left = stages ? leftOfSequence(change, stages) : leftOfPlan(change);
  return wayBack ? [...left, "A cancel does not take the way back. You can ask for a revert afterwards."] : left;
}

function leftOfPlan(change: ChangeView): string[] {
  const { plan, results, waits, type } = change;
  const resultOf = new Map(results.map((result) => [result.stepId, result]));
  const phases = progressOf(change).filter(({ onFailure }) => !onFailure);
  const ended = new Set(waits.filter(({ state }) => state !== "waiting").map(({ waitId }) => waitId));
  const open = phases
    .flatMap((phase) => (phase.state === "under-way" ? phase.waits : []))
    .filter(({ id }) => !ended.has(id));
  const awaited = new Set(open.flatMap(({ steps }) => steps));
  const written = plan.steps.filter(({ id }) => isDone(resultOf.get(id)));
  const running = written.filter((step) => actionOf(step) === "run" && awaited.has(step.id));
  const halfway = plan.steps.filter(({ id, hook }) => !hook && resultOf.get(id)?.state === "removed");
  const unsent = phases.flatMap(({ steps }) => steps).filter(({ id }) => !resultOf.has(id));
  const isOnlyPruning = unsent.length > 0 && unsent.every(({ awaitsRollout }) => awaitsRollout);
  const isDrain = type === "drain" || open.some(({ until }) => until === "empty");
  const rollsOut = written.length > 0 && open.some(({ until }) => until === "healthy" || until === "rolled-out");
  return [
    running.length > 0 && `${named(running)} will run on: a cancel does not stop a hook. A replan runs it again.`,
    rollsOut && "The rollout goes on in the cluster, but this change no longer watches its health.",
    halfway.length > 0 && `${named(halfway)} will still be created again, having been deleted to be replaced.`,
    isDrain && written.length > 0 && "The node stays cordoned, and evicted Pods do not come back to it.",
    isOnlyPruning && `The stack keeps its new revision. ${named(unsent)} will stay, for a later apply to prune.`,
    !isOnlyPruning && unsent.length > 0 && `${count(unsent.length, "step")} will not be run.`,
  ].filter((sentence) => sentence !== false);
}
