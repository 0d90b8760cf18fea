import { useMemo } from "react";
import type { ChangeView } from "@/lib/wire/changes";
import type { PlanView } from "@/lib/wire/plans";
import { isDone } from "./run-rows";

/** A step that could not be dry-run in advance was dry-run before it was written, and is then no longer unverified. */
export function usePlanAsRun({ plan, results }: ChangeView): PlanView {
  const done = new Set(results.filter(isDone).map(({ stepId }) => stepId));
  // A letter for each step, so that the diff is not drawn again for the results of other steps.
  const since = plan.steps.map(({ id, verified }) => (!verified && done.has(id) ? "y" : "n")).join("");
  return useMemo(() => {
    if (!since.includes("y")) return plan;
    return {
      ...plan,
      steps: plan.steps.map((step, index) => (since[index] === "y" ? { ...step, verified: true } : step)),
    };
  }, [plan, since]);
}
