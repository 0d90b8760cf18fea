import { onlyStep, type Planning } from "@/lib/actions/planning";
import { previewOperation } from "@/lib/actions/preview";
import { isRefusal } from "@/lib/cluster/error";
import { commit } from "@/lib/cluster/write";
import { describeTarget } from "@/lib/kube/target";
import { attemptOf, type Attempt } from "@/lib/plan/attempt";
import { planDifferences } from "@/lib/plan/compare";
import type { Plan, Step } from "@/lib/plan/plan";
import { cancelled, failed, type Ending } from "./ending";
import type { Journal } from "./journal";
import { checkLanding } from "./landing";

export type Writer = { planning: Planning; changeId: string; journal: Journal; reviewed: Plan };

const conflictTries = 10;

/** Settles a stored request that has no result. Answers with an ending if the run cannot go on. */
export async function settle(
  { planning, journal }: Writer,
  stepId: string,
  attempt: Attempt,
): Promise<Ending | undefined> {
  const landing = await checkLanding(planning.cluster, attempt);
  if (landing === "not-landed") journal.notLanded.add(stepId);
  else if (landing === "landed") await journal.end({ stepId, state: "written" });
  else {
    const message = `The answer to the write to ${describeTarget(attempt.write.target)} was lost, and the object has changed since. It cannot be told whether the write landed, so it was not sent again.`;
    await journal.end({ stepId, state: "unknown", message });
    return failed(message);
  }
  return undefined;
}

/** "moved-on" means that the object is no longer as it was read, and that nothing was written. */
async function send(writer: Writer, step: Step): Promise<Ending | "moved-on" | undefined> {
  const { planning, changeId, journal } = writer;
  const earlier = journal.open.get(step.id);
  if (!step.basis) throw new Error(`The step for ${describeTarget(step.target)} has no preconditions.`);
  // While an earlier request could still arrive, only that same request is sent. The cluster accepts one of the two.
  const isResend = earlier?.basis.resourceVersion === step.basis.resourceVersion;
  const attempt = earlier && isResend ? earlier : attemptOf(step, step.basis, new Date());
  if (!(await journal.begin(step.id, attempt))) return cancelled;
  try {
    await commit({ ...planning.cluster, changeId }, attempt.write);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    // A 500 can follow a write that landed, and a resent request can conflict with its own first sending.
    if (isResend || error.status >= 500 || error.status === 0) {
      const ending = await settle(writer, step.id, attempt);
      if (ending || journal.isDone(step.id)) return ending;
    }
    journal.notLanded.add(step.id);
    if (error.status === 409 || error.status === 404) return "moved-on";
    const message = `The cluster refused the write to ${describeTarget(step.target)}: ${error.message}`;
    await journal.end({ stepId: step.id, state: "failed", message });
    return failed(message);
  }
  await journal.end({ stepId: step.id, state: "written" });
  return undefined;
}

/**
 * Writes one reviewed step, exactly as reviewed or not at all. `verified` is the same step from a plan that was just
 * compared; without it, and after each conflict, the step is previewed and compared on its own.
 */
export async function writeStep(writer: Writer, reviewed: Step, verified?: Step): Promise<Ending | undefined> {
  for (let attempt = 1; attempt <= conflictTries; attempt += 1) {
    let step = attempt === 1 ? verified : undefined;
    if (!step) {
      const fresh = await previewOperation(writer.planning, reviewed.target, reviewed.operation);
      const differences = planDifferences({ steps: [reviewed], findings: writer.reviewed.findings }, fresh);
      if (differences.length > 0) return { status: "stale", differences };
      step = onlyStep(fresh);
    }
    if (!step || step.effect === "unchanged") {
      await writer.journal.end({ stepId: reviewed.id, state: "in-place" });
      return undefined;
    }
    const outcome = await send(writer, step);
    if (outcome !== "moved-on") return outcome;
  }
  return failed(
    `${describeTarget(reviewed.target)} kept changing, and ${conflictTries} writes in a row met a conflict.`,
  );
}
