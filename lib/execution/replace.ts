// A replace is a deletion and a creation. Between the two the object is missing, so once the first has landed the second
// is owed: a shutdown, a cancel, a deadline, another step's failure and a change of policy all wait for it.
import { setTimeout as sleep } from "node:timers/promises";
import { readObject } from "@/lib/cluster/read";
import { uidOf } from "@/lib/kube/metadata";
import { describeTarget } from "@/lib/kube/target";
import { oldObjectStepId } from "@/lib/plan/attempt";
import { blockersOf } from "@/lib/plan/finding";
import type { Step } from "@/lib/plan/plan";
import { failed, type Ending } from "./ending";
import { previewAgain, writeStep } from "./write-step";
import type { Writer } from "./writer";

const firstWaitMs = 25;
const longestWaitMs = 1000;
// Most objects go at once, which is not worth a word.
const silentMs = 1000;

async function awaitRoom(writer: Writer, reviewed: Step, create: Step): Promise<Ending | undefined> {
  const { planning, journal, readyMs, outOfTime } = writer;
  const name = describeTarget(reviewed.target);
  const startedAt = Date.now();
  for (let waitMs = firstWaitMs; ; waitMs = Math.min(waitMs * 2, longestWaitMs)) {
    const live = await readObject(planning.cluster, reviewed.target);
    const waitedMs = Date.now() - startedAt;
    const isLate = waitedMs >= readyMs;
    if (!live) {
      // A quota counts the old object for a moment longer, and a webhook may have depended on it.
      const [refusal] = isLate ? [] : blockersOf((await previewAgain(planning, create)).findings);
      if (!refusal) return undefined;
      if (waitedMs >= silentMs)
        await journal.waiting(`${name} is deleted, and waits to be created. ${refusal.message}`);
    } else if (uidOf(live) !== reviewed.basis?.uid) return undefined;
    else if (waitedMs >= silentMs) {
      const held = `${name} is still being deleted. Look at its finalizers.`;
      const isWanted = await journal.waiting(`${held} It is created again as soon as it has gone.`);
      if (isLate && !isWanted) return failed(`${held} Someone asked to stop waiting, so it will not be created again.`);
    }
    await sleep(waitMs, undefined, { signal: outOfTime });
  }
}

/** The second half of a replace. */
export async function createAgain(writer: Writer, reviewed: Step): Promise<Ending | undefined> {
  const create: Step = { ...reviewed, effect: "create", verified: false, basis: undefined };
  const givenUp = await awaitRoom(writer, reviewed, create);
  if (givenUp) return givenUp;
  const ending = await writeStep(writer, reviewed.id, create);
  if (ending?.status !== "failed" || writer.journal.stateOf(reviewed.id) !== "failed") return ending;
  return failed(`${describeTarget(reviewed.target)} was deleted, and could not be created again. ${ending.why}`);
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
