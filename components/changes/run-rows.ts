import { hasOrder, phasesToTell } from "@/components/plans/phases";
import { describeStage } from "@/lib/plan/stages";
import type { StepResult, WaitResult } from "@/lib/wire/changes";
import type { PlanView, StepView } from "@/lib/wire/plans";

export type StageRow = { heading: string; kinds: string[]; done: number; total: number };
/** `outcome` is only for a hook that the run waits for: writing it merely starts it. */
export type StepRow = { step: StepView; result?: StepResult; outcome?: WaitResult["state"] };
export type RunSoFar = {
  plan: Pick<PlanView, "steps" | "phases" | "stages">;
  results: StepResult[];
  waits: WaitResult[];
};

export function isDone(result: StepResult | undefined): boolean {
  return result?.state === "written" || result?.state === "in-place";
}

export function isFinished({ result, outcome = "in-place" }: StepRow): boolean {
  return isDone(result) && outcome === "in-place";
}

/** Gives any step of the plan with what has become of it. */
export function rowMaker({ plan, results, waits }: RunSoFar): (step: StepView) => StepRow {
  const resultOf = new Map(results.map((result) => [result.stepId, result]));
  const stateOf = new Map(waits.map(({ waitId, state }) => [waitId, state]));
  const outcomeOf = new Map(
    plan.phases
      .flatMap((phase) => phase.waits.filter(({ until }) => until === "complete"))
      .flatMap(({ id, steps }) => steps.map((step) => [step, stateOf.get(id) ?? "waiting"] as const)),
  );
  return (step) => ({ step, result: resultOf.get(step.id), outcome: outcomeOf.get(step.id) });
}

function groupsOf(plan: RunSoFar["plan"]): { heading: string; steps: StepView[] }[] {
  const stepOf = new Map(plan.steps.map((step) => [step.id, step]));
  const stepsOf = (ids: string[]): StepView[] => [...new Set(ids)].flatMap((id) => stepOf.get(id) ?? []);
  const { stages, phases } = plan;
  if (stages) {
    return stages.flatMap(({ parts }, index) =>
      parts.map(({ key, cluster }) => ({
        heading: `${describeStage(stages, index)} on ${cluster}`,
        steps: stepsOf(phases.flatMap(({ part, steps }) => (part === key ? steps : []))),
      })),
    );
  }
  const told = phasesToTell(plan);
  return hasOrder(told)
    ? told.map(({ steps, onFailure }, i) => ({ heading: onFailure ? "If it fails" : `Phase ${i + 1}`, steps }))
    : phases.map(({ steps }, i) => ({ heading: `Stage ${i + 1}`, steps: stepsOf(steps) }));
}

/** The steps that write, in the order in which they run: by part, by phase, or where that tells nothing, by kinds. */
export function runRows(run: RunSoFar): (StageRow | StepRow)[] {
  const [groups, rowOf] = [groupsOf(run.plan), rowMaker(run)];
  return groups.flatMap(({ heading, steps }) => {
    const rows = steps.map(rowOf);
    if (groups.length === 1 || rows.length === 0) return rows;
    const kinds = [...new Set(steps.map(({ target }) => target.kind))];
    const done = rows.filter(isFinished).length;
    return [{ heading, kinds, done, total: rows.length }, ...rows];
  });
}
