import { oldObjectStepId } from "@/lib/plan/attempt";
import { inStages } from "@/lib/plan/stages";
import type { StepResult } from "@/lib/wire/changes";
import type { StepView } from "@/lib/wire/plans";

export type StageRow = { stage: number; kinds: string[]; done: number; total: number };
/** `old` is the result of deleting the object that a replace replaces. */
export type StepRow = { step: StepView; result?: StepResult; old?: StepResult };

export function isDone(result: StepResult | undefined): boolean {
  return result?.state === "written" || result?.state === "in-place";
}

/** The steps that write, in the order in which they run. With several stages, each gets a heading. */
export function runRows(steps: StepView[], results: StepResult[]): (StageRow | StepRow)[] {
  const byId = new Map(results.map((result) => [result.stepId, result]));
  const stages = inStages(steps.filter(({ effect }) => effect !== "unchanged"));
  return stages.flatMap((stage, index) => {
    const rows = stage.map((step) => ({ step, result: byId.get(step.id), old: byId.get(oldObjectStepId(step.id)) }));
    if (stages.length === 1) return rows;
    const kinds = [...new Set(stage.map(({ target }) => target.kind))];
    const done = rows.filter(({ result }) => isDone(result)).length;
    return [{ stage: index + 1, kinds, done, total: rows.length }, ...rows];
  });
}
