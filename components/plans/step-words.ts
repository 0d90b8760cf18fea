/** What a step does, as its reviewer should read it. The page and the command line say the same. */
import { describeTarget } from "@/lib/kube/target";
import { momentOf, runsOnce, type HookMark, type Moment } from "@/lib/plan/hooks";
import type { Effect } from "@/lib/plan/plan";
import type { StepView } from "@/lib/wire/plans";
import { describeSites, type SharedStep } from "./stage-groups";

/** A hook's Job is made anew on every release. Shown as a replace or a deletion, it would teach people to ignore those. */
export type Action = Effect | "run" | "clear";

/** Worst first. */
export const actions: Action[] = ["delete", "replace", "evict", "run", "update", "create", "clear", "unchanged"];

export function actionOf({ effect, hook, adopted, target }: StepView): Action {
  if (!hook || adopted || !runsOnce(target)) return effect;
  if (effect === "create" || effect === "replace") return "run";
  return effect === "delete" ? "clear" : effect;
}

/** One object can be a step for each of its events, and in a sequence for each of its sites. */
export function describeStep({ target, hook, sites }: SharedStep): string {
  return describeTarget(target) + (hook ? ` (${hook.event} hook)` : "") + (sites ? `, in ${describeSites(sites)}` : "");
}

export function isOnFailure({ hook }: StepView): boolean {
  return hook !== undefined && momentOf(hook.event) === "failure";
}

const moments: Record<Moment, string> = {
  before: "before the stack's objects are touched",
  during: "after the objects of its wave",
  after: "after the stack's objects",
  healthy: "once the stack's objects are healthy",
  failure: "only if the change fails",
};

function describeFate({ deleteIf = [] }: HookMark): string | undefined {
  if (deleteIf.length === 0) return undefined;
  if (deleteIf.length > 1) return "It is deleted once it has succeeded or failed.";
  return deleteIf.includes("failed") ? "It is deleted if it fails." : "It is deleted once it has succeeded.";
}

function describeHook(step: StepView, hook: HookMark): (string | undefined)[] {
  const action = actionOf(step);
  if (action === "clear") return [`An earlier run of a ${hook.event} hook left it, and it is deleted.`];
  if (action === "delete") return ["It belongs to a hook of the stack."];
  if (action === "unchanged") return [];
  const comes = `This ${hook.event} hook ${action === "run" ? "runs" : "is written"} ${moments[momentOf(hook.event)]}.`;
  const anew =
    step.effect === "replace" ? "It is made anew each time, in place of its last run." : "It is made anew each time.";
  return [comes, action === "run" ? anew : undefined, describeFate(hook)];
}

/** For a step that is a hook or has to wait: when it is written, and what becomes of its object. */
export function describeTiming(step: StepView): string | undefined {
  if (step.awaitsRollout)
    return "It waits for the rollout, since the old Pods need it. If the rollout does not finish, it stays.";
  return (step.hook && describeHook(step, step.hook).filter(Boolean).join(" ")) || undefined;
}
