import { isHold, isRefusal, type ClusterError } from "@/lib/cluster/error";
import { isOtherCluster } from "@/lib/cluster/identity";
import { commit } from "@/lib/cluster/write";
import type { JsonObject } from "@/lib/kube/json";
import { uidOf } from "@/lib/kube/metadata";
import { describeTarget } from "@/lib/kube/target";
import { attemptOf, oldObjectStepId, type Attempt } from "@/lib/plan/attempt";
import { stepIdOf, type Step, type Write } from "@/lib/plan/plan";
import { absorb } from "./absorb";
import { cancelled, failed, type Ending } from "./ending";
import { checkLanding } from "./landing";
import { statusMark } from "./object-health";
import type { Writer } from "./writer";

/** Where the write went, if the step's own target does not say. */
function otherTargetNote(stepId: string, { verb, target }: Write): string | undefined {
  if (verb === "delete" || stepIdOf(target) === stepId) return undefined;
  return verb === "evict"
    ? `Its replacement, ${describeTarget(target)}, was evicted.`
    : `It is ${describeTarget(target)}.`;
}

async function markWritten(
  writer: Writer,
  stepId: string,
  { write }: Attempt,
  object: JsonObject | undefined,
): Promise<void> {
  const message = otherTargetNote(stepId, write) ?? (object && (await absorb(writer, write, object)));
  await writer.journal.end({ stepId, state: "written", message, uid: uidOf(object) });
}

/** Settles the step's request, if one is in doubt. Answers with an ending if the run cannot go on. */
export async function settle(writer: Writer, stepId: string): Promise<Ending | undefined> {
  const attempt = writer.journal.open.get(stepId);
  if (!attempt || !writer.journal.isInDoubt(stepId)) return undefined;
  const { landing, live } = await checkLanding(writer.planning.cluster, attempt);
  if (landing === "not-landed") writer.journal.notLanded.add(stepId);
  else if (landing === "landed") await markWritten(writer, stepId, attempt, live);
  else if (landing === "unknown") {
    const message = `The answer to the write to ${describeTarget(attempt.write.target)} was lost, and the object does not show whether it landed, so it was not sent again.`;
    await writer.journal.end({ stepId, state: "unknown", message });
    return failed(message);
  }
  return undefined;
}

/** An eviction that the cluster has put off. Nothing was written, and it can be sent again. */
export type Held = { heldBy: ClusterError };

export function isHeldBack(outcome: Ending | Held | "moved-on" | undefined): outcome is Held {
  return typeof outcome === "object" && "heldBy" in outcome;
}

/** "moved-on" means that the object is no longer as it was read, and that nothing was written. */
export async function send(
  writer: Writer,
  stepId: string,
  step: Step,
): Promise<Ending | Held | "moved-on" | undefined> {
  const { planning, changeId, journal } = writer;
  const earlier = journal.open.get(stepId);
  const wasInDoubt = journal.isInDoubt(stepId);
  // While an earlier request could still arrive, only that same request is sent. The cluster accepts one of the two.
  const isResend = earlier !== undefined && earlier.basis?.resourceVersion === step.basis?.resourceVersion;
  const attempt = isResend ? earlier : attemptOf(step, new Date());
  // A replace is not cancelled between its two writes, which would leave the object deleted.
  if (!(await journal.begin(stepId, attempt, !journal.isDone(oldObjectStepId(stepId))))) return cancelled;
  let object: JsonObject;
  try {
    ({ object } = await commit({ ...planning.cluster, changeId }, attempt.write));
  } catch (error) {
    if (isOtherCluster(error) && !wasInDoubt) journal.notLanded.add(stepId);
    if (!isRefusal(error)) throw error;
    // A 500 can follow a write that landed, and a resent request can conflict with its own first sending.
    if (wasInDoubt || error.status >= 500 || error.status === 0) {
      const ending = await settle(writer, stepId);
      if (ending || journal.isDone(stepId)) return ending;
    }
    // The refusal of this sending says nothing of an earlier one.
    if (!wasInDoubt) journal.notLanded.add(stepId);
    const isOtherObject = error.causes.some(({ field }) => field === "metadata.uid");
    if (error.status === 409 || error.status === 404 || isOtherObject) return "moved-on";
    if (step.effect === "evict" && isHold(error)) {
      if (!journal.isInDoubt(stepId)) await journal.forget(stepId);
      return { heldBy: error };
    }
    const message = `The cluster refused the write to ${describeTarget(step.target)}: ${error.message}`;
    if (!writer.triesAgain)
      await journal.end({ stepId, state: journal.isInDoubt(stepId) ? "unknown" : "failed", message });
    // A write that timed out in etcd can still land, and the next try must know it for its own.
    else if (error.status >= 500) journal.notLanded.delete(stepId);
    else if (!journal.isInDoubt(stepId)) await journal.forget(stepId);
    return failed(message);
  }
  const mark = statusMark(object);
  if (mark) journal.statuses.set(stepId, mark);
  await markWritten(writer, stepId, attempt, object);
  return undefined;
}
