/**
 * The two waits for health: before the next wave, and before the deletions that a rollout frees. They can take long, so
 * they first bring the stack's records up to date, for a fix to be planned from. And they never hold that fix up: a
 * later change to the same objects ends them.
 */
import pMap from "p-map";
import { queuedBehind } from "@/lib/db/queue";
import { shareReads } from "@/lib/impact/reads";
import { numberAt } from "@/lib/kube/json";
import { describeTarget, isKind } from "@/lib/kube/target";
import type { Wait } from "@/lib/plan/phases";
import type { Step } from "@/lib/plan/plan";
import { podsNeeding } from "@/lib/planning/stacks/order";
import { durationMs } from "@/lib/workflow/duration";
import { combine, type Verdict } from "@/lib/workflow/watch";
import { isHeld } from "./hold";
import { startLook } from "./look";
import { prepareRecord } from "./record-stack";
import { lookAtSteps } from "./step-health";
import { failed, waiting, type Outcome, type Round } from "./task";

// Workloads have deadlines for their progress. This one is for a Job that has none.
export const longestWaitMs = 24 * 3_600_000;

type Seen = Verdict & { degraded: Step[] };

async function look(round: Round, task: Wait): Promise<Seen> {
  const { engine, planning, journal, reviewed } = round;
  // What someone else has brought into place is looked at like what the plan leaves unchanged.
  const asRun = (step: Step): Step => (journal.stateOf(step) === "written" ? step : { ...step, effect: "unchanged" });
  const steps = task.steps.map(round.stepOf).map(asRun);
  const seen = await lookAtSteps(startLook(planning.cluster, engine.config()), reviewed, steps, {
    memory: { ...journal.watch, startedAt: journal.since, writtenAt: journal.firstTryOf(task) },
    uidOf: ({ id }) => journal.entries.get(id)?.uid,
  });
  for (const { step, memory } of seen) journal.watch.steps[step.id] = memory;
  const degraded = seen.filter(({ health }) => health === "degraded").map(({ step }) => step);
  return { ...combine(seen, []), degraded };
}

/** The number of a change that is due, and that only this one keeps from running. */
export async function overtaker({ engine, change }: Pick<Round, "engine" | "change">): Promise<number | undefined> {
  const queued = await queuedBehind(engine.store, change);
  const held = await pMap(queued, ({ id }) => isHeld(engine, id), { concurrency: 1 });
  return queued.find((_, i) => !held[i])?.number;
}

/** It commits with the wait's first entry, so it happens once. */
export async function recordStack({ engine, change, reviewed, journal }: Round, task: Wait): Promise<void> {
  if (journal.stateOf(task)) return;
  await journal.beginWait(task, await prepareRecord(engine, change, reviewed, task.frees ? "applied" : "partly"));
}

/** A container may crash until another is up. So a fault gets the time that a rollout gets, unless it is for good. */
function patienceMs({ engine }: Round, { target, after }: Step): number {
  if (isKind(target, "batch", "Job")) return 0;
  const own = numberAt(after, "spec", "progressDeadlineSeconds");
  // 600 is what the API server fills in, so nobody chose it.
  return own !== undefined && own !== 600 ? own * 1000 : durationMs(engine.config().execution.rolloutDeadline);
}

/** Objects of unknown health have had their time to settle. */
function pass({ journal }: Round, task: Wait, { health, detail }: Verdict): Promise<void> {
  const message = health === "unknown" ? `It went on without knowing the health of some objects. ${detail}` : undefined;
  return journal.end(task, { state: "in-place", message });
}

export async function untilHealthy(round: Round, task: Wait): Promise<Outcome> {
  const seen = await look(round, task);
  const { health, detail = "", degraded } = seen;
  if (health === "healthy" || health === "unknown") return void (await pass(round, task, seen));
  const waitedMs = Date.now() - round.journal.firstTryOf(task);
  const isLost = waitedMs >= longestWaitMs || degraded.some((step) => waitedMs >= patienceMs(round, step));
  if (isLost || health === "reverted")
    return failed(`A wave did not become healthy, so the next was not started. ${detail}`);
  const later = await overtaker(round);
  // A failure would run the SyncFail hooks, which that change would have to wait for, and whose Jobs would make it stale.
  if (later)
    return { status: "cancelled", why: `#${later} changes the same objects, so the wait was ended. ${detail}` };
  await recordStack(round, task);
  return waiting(`Waiting for a wave to be healthy. ${detail}`);
}

/** What is left stays in the stack's inventory. The change succeeds, and its health tells the rest. */
async function leave(round: Round, task: Wait, why: string): Promise<undefined> {
  const { journal } = round;
  const left = (task.frees ?? []).map(round.stepOf);
  const what = left.length === 1 && left[0] ? `${describeTarget(left[0].target)} stays` : `${left.length} objects stay`;
  const skipped = { state: "skipped", message: "It stays until a later apply prunes it." } as const;
  journal.watch.writtenAt = journal.firstTryOf(task);
  await Promise.all([
    journal.end(task, { state: "skipped", message: `${what} for a later apply to prune, since ${why}` }),
    ...left.map(({ id }) => journal.end({ id, kind: "write", step: id }, skipped)),
  ]);
  return undefined;
}

export async function untilRolledOut(round: Round, task: Wait): Promise<Outcome> {
  await recordStack(round, task);
  const seen = await look(round, task);
  const { health, detail = "" } = seen;
  if (health === "healthy" || health === "unknown") {
    // A rollout that is paused, partitioned or left to `OnDelete` is healthy, and so is a CronJob whose Job still runs.
    const [deletions, workloads] = [(task.frees ?? []).map(round.stepOf), task.steps.map(round.stepOf)];
    const [need] = await podsNeeding(shareReads(round.planning.cluster), deletions, workloads);
    if (!need) return void (await pass(round, task, seen));
    return leave(round, task, `old Pods of ${describeTarget(need.workload.target)} are still running.`);
  }
  if (health !== "progressing" || Date.now() - round.journal.firstTryOf(task) >= longestWaitMs)
    return leave(round, task, `the rollout did not finish. ${detail}`);
  const later = await overtaker(round);
  if (later) return leave(round, task, `#${later} came before the rollout had finished.`);
  return waiting(`Waiting for the rollout, before deleting what the old Pods need. ${detail}`);
}
