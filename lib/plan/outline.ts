import type { PlanView, StepView } from "@/lib/wire/plans";

function outlineStep({ before, after, ...step }: StepView): StepView {
  if (step.effect !== "create" || !after) return step;
  return { ...step, after, fields: step.fields.filter(({ rules }) => rules) };
}

/** Says each write once: a new object as a whole, with only the fields that rules set, and any other by its fields. */
export function outlinePlan(plan: PlanView): PlanView {
  return { ...plan, steps: plan.steps.map(outlineStep) };
}
