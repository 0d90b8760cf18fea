/** How far a run has got through its phases, going by the results of their steps and waits. */
import { describeCondition, phasesToTell, titleOf, type ToldPhase } from "@/components/plans/phases";
import { gateTasks, splitQualified } from "@/lib/plan/stages";
import type { ChangeView } from "@/lib/wire/changes";
import type { Status } from "@/lib/workflow/change";
import { isDone } from "./run-rows";

export const phaseLabels = {
  done: "Done",
  "under-way": "Under way",
  "to-come": "To come",
  failed: "Failed",
  stopped: "Stopped here",
  unfinished: "Did not finish",
  skipped: "Left for later",
  "not-run": "Not run",
  "in-reserve": "Only if it fails",
};
export type PhaseState = keyof typeof phaseLabels;

/** `state` is absent until the change has started. */
export type PhaseProgress = ToldPhase & { state?: PhaseState };

export type Progress = Pick<ChangeView, "status" | "results" | "waits">;

const started: Status[] = ["running", "succeeded", "failed", "cancelled"];

export function hasStarted({ status }: Progress): boolean {
  return started.includes(status);
}

export function withProgress(phases: ToldPhase[], run: Progress): PhaseProgress[] {
  if (!hasStarted(run)) return phases;
  const { status, results, waits } = run;
  const resultOf = new Map(results.map((result) => [result.stepId, result]));
  const waitOf = new Map(waits.map((wait) => [wait.waitId, wait]));
  const isRunning = status === "running";
  const progress: PhaseProgress[] = [];
  function stateOf(phase: ToldPhase): PhaseState {
    const ofSteps = phase.steps.map(({ id }) => resultOf.get(id));
    const ofWaits = phase.waits.map(({ id }) => waitOf.get(id)?.state);
    const states = [...ofSteps.map((result) => result?.state), ...ofWaits];
    if (states.includes("failed") || states.includes("unknown")) return "failed";
    if (ofWaits.includes("skipped")) return "unfinished";
    if (states.includes("skipped")) return "skipped";
    if (ofSteps.every(isDone) && ofWaits.every((state) => state === "in-place")) return "done";
    const isNext = !phase.onFailure && progress.every(({ state }) => state === "done");
    if (isNext || states.some(Boolean)) return isRunning ? "under-way" : "stopped";
    if (!isRunning) return "not-run";
    if (phase.onFailure) return "in-reserve";
    return progress.some(({ state }) => state === "failed") ? "not-run" : "to-come";
  }
  for (const phase of phases) progress.push({ ...phase, state: stateOf(phase) });
  return progress;
}

export function progressOf(change: Progress & Pick<ChangeView, "plan">): PhaseProgress[] {
  return withProgress(phasesToTell(change.plan), change);
}

/** "Phase 2 of 3". One that only a failure brings has no number. */
export function placeOf(phase: ToldPhase, phases: ToldPhase[]): string {
  if (phase.onFailure) return "After the failure";
  return `Phase ${phases.indexOf(phase) + 1} of ${phases.filter(({ onFailure }) => !onFailure).length}`;
}

/** "Run Job migrate, then wait until it has finished" */
export function describePhase(phase: ToldPhase): string {
  const condition = describeCondition(phase);
  if (!condition) return titleOf(phase);
  return `${phase.steps.length > 0 ? `${titleOf(phase)}, then wait` : "Wait"} until ${condition}`;
}

/** An eviction that a budget holds back has no entry. It has waited since the run last got further. */
export function waitingSince({ waits, results, timeline }: ChangeView): string | undefined {
  const open = waits.find(({ state }) => state === "waiting");
  const start = timeline.findLast(({ action }) => action === "change.started");
  return (
    open?.at ??
    [start, results.at(-1), waits.at(-1)]
      .flatMap((event) => event?.at ?? [])
      .sort()
      .at(-1)
  );
}

/** Whether the run is in a wait, or has ended in one. The cluster may then have more to say of the cause. */
export function isHeldUp({ waits }: Progress): boolean {
  const isSoak = (id: string): boolean => splitQualified(id).id === gateTasks.soak;
  return waits.some(({ waitId, state }) => (state === "waiting" && !isSoak(waitId)) || state === "failed");
}
