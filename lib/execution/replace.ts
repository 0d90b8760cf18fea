// A replace is a deletion and a creation. Between the two the object is missing, so once the first has landed the second
// is owed: a shutdown, a cancel, a deadline, another step's failure and a change of policy all wait for it.
import { setTimeout as sleep } from "node:timers/promises";
import { readObject } from "@/lib/cluster/read";
import { uidOf } from "@/lib/kube/metadata";
import { describeTarget } from "@/lib/kube/target";
import { oldObjectStepId } from "@/lib/plan/attempt";
import type { Step } from "@/lib/plan/plan";
import { failed, type Ending } from "./ending";
import { writeStep } from "./write-step";
import type { Writer } from "./writer";

const firstWaitMs = 25;
const longestWaitMs = 1000;
// Most objects go at once, which is not worth a word.
const silentMs = 1000;

async function awaitGone(writer: Writer, reviewed: Step): Promise<Ending | undefined> {
  const { planning, journal, readyMs, outOfTime } = writer;
  const startedAt = Date.now();
  for (let waitMs = firstWaitMs; ; waitMs = Math.min(waitMs * 2, longestWaitMs)) {
    const live = await readObject(planning.cluster, reviewed.target);
    if (!live || uidOf(live) !== reviewed.basis?.uid) return undefined;
    const waitedMs = Date.now() - startedAt;
    if (waitedMs >= silentMs) {
      const held = `${describeTarget(reviewed.target)} is still being deleted. Look at its finalizers.`;
      const isWanted = await journal.waiting(`${held} It is created again as soon as it has gone.`);
      if (waitedMs >= readyMs && !isWanted)
        return failed(`${held} Someone asked to stop waiting, so it will not be created again.`);
    }
    await sleep(waitMs, undefined, { signal: outOfTime });
  }
}

/** The second half of a replace. */
export async function createAgain(writer: Writer, reviewed: Step): Promise<Ending | undefined> {
  const { journal, readyMs, outOfTime } = writer;
  const givenUp = await awaitGone(writer, reviewed);
  if (givenUp) return givenUp;
  const create: Step = { ...reviewed, effect: "create", verified: false, basis: undefined };
  const name = describeTarget(reviewed.target);
  const startedAt = Date.now();
  for (let waitMs = firstWaitMs; ; waitMs = Math.min(waitMs * 2, longestWaitMs)) {
    const waitedMs = Date.now() - startedAt;
    // A quota counts the old object for a moment longer, and a webhook may have depended on it.
    const triesAgain = waitedMs < readyMs;
    const ending = await writeStep({ ...writer, triesAgain }, reviewed.id, create);
    if (ending?.status !== "failed") return ending;
    if (journal.stateOf(reviewed.id) === "failed")
      return failed(`${name} was deleted, and could not be created again. ${ending.why}`);
    if (!triesAgain || !journal.owesCreation(reviewed.id)) return ending;
    if (waitedMs >= silentMs) await journal.waiting(`${name} is deleted, and waits to be created. ${ending.why}`);
    await sleep(waitMs, undefined, { signal: outOfTime });
  }
}

export async function replace(writer: Writer, reviewed: Step, verified?: Step): Promise<Ending | undefined> {
  const { journal } = writer;
  const oldId = oldObjectStepId(reviewed.id);
  const stopped = journal.isDone(oldId) ? undefined : await writeStep(writer, oldId, reviewed, verified);
  if (stopped) return stopped;
  if (journal.stateOf(oldId) !== "in-place") return createAgain(writer, reviewed);
  await journal.end({ stepId: reviewed.id, state: "in-place" });
  return undefined;
}
