/**
 * The executor. It follows a plan's phases, and knows only kinds of task: no kind of object, no drain and no stack.
 *
 * A phase goes in rounds. In each, every lane gets as far as it can, since a handler makes one try and answers. If some
 * are left waiting, the run says what for, sees whether it was cancelled, and sleeps until the next round. So a task
 * that waits holds up no other, and any wait can be left and resumed from the journal.
 */
import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import { isOutage } from "@/lib/cluster/error";
import { tasksOf, type Phase, type Task } from "@/lib/plan/phases";
import type { Step } from "@/lib/plan/plan";
import { concurrency } from "@/lib/planning/preview/planning";
import { discard } from "./discard";
import { evict } from "./evict";
import { cancelled, failed, type Ending, type Outcome, type Pass, type Round } from "./task";
import { wait } from "./wait";
import { write } from "./write";

// Most waits are over at once, which is not worth a word.
const silentMs = 500;

function handle(round: Round, task: Task): Promise<Outcome> {
  switch (task.kind) {
    case "write":
    case "remove":
      return write(round, task);
    case "discard":
      return discard(round, task);
    case "evict":
      return evict(round, task);
    case "wait":
      return wait(round, task);
  }
}

/** One piece of work is shared by all who ask under its key. */
function startRound(pass: Pass, steps: Map<string, Step>, verified: Map<string, Step>): Round {
  const reads = new Map<string, Promise<unknown>>();
  return {
    ...pass,
    verified,
    stepOf(id) {
      const step = steps.get(id);
      if (!step) throw new Error(`The plan's phases name ${id}, which is not one of its steps.`);
      return step;
    },
    once<Result>(key: string, read: () => Promise<Result>) {
      if (!reads.has(key)) reads.set(key, read());
      // Each key names its kind of read, and so its type.
      return reads.get(key) as Promise<Result>;
    },
  };
}

/** Takes a lane as far as it goes. Once `mustStop`, only what it owes still starts. */
async function advance(round: Round, lane: Task[], mustStop: () => boolean): Promise<Outcome> {
  const { journal } = round;
  for (const task of lane.filter((each) => !journal.isDone(each))) {
    if (!journal.owes(lane) && mustStop()) return undefined;
    if (task.owed && !journal.owes(lane)) await journal.end(task, { state: "in-place" });
    else {
      const outcome = await handle(round, task);
      if (outcome) return outcome;
    }
  }
  return undefined;
}

/** A look at a large stack reads megabytes, so looking takes a bounded share of the time. */
export function pauseMs(waitedMs: number, tookMs: number): number {
  const backOffMs = Math.min(Math.max(Math.min(waitedMs, 1000), waitedMs / 60, 25), 5000);
  return Math.max(backOffMs, waitedMs < silentMs ? 0 : Math.min(tookMs * 3, 15_000));
}

function describeWaits([first = "", ...others]: string[]): string {
  return others.length === 0 ? first : `${first} ${others.length} more ${others.length === 1 ? "waits" : "wait"} too.`;
}

/** After an ending or an error no further task starts. Those under way are seen to their end, and so is what is owed. */
async function runLanes(newRound: () => Round, lanes: Task[][], onlyOwed = false): Promise<Ending | undefined> {
  const { journal, stopping, outOfTime } = newRound();
  const endings: Ending[] = [];
  const errors: unknown[] = [];
  const mustStop = (): boolean => onlyOwed || stopping.aborted || endings.length + errors.length > 0;
  let waitingSince: number | undefined;
  for (let open = lanes; open.length > 0;) {
    const [round, startedAt] = [newRound(), Date.now()];
    const outcomes = await pMap(
      open,
      (lane) =>
        advance(round, lane, mustStop).then(
          (outcome) => (outcome && outcome.status !== "waiting" ? void endings.push(outcome) : outcome),
          (error: unknown) => void errors.push(error),
        ),
      { concurrency },
    );
    if (errors.length === 0) journal.answeredAt = Date.now();
    const waits = open.flatMap((lane, i) => (outcomes[i] ? { lane, why: outcomes[i].why } : []));
    const going = waits.filter(({ lane }) => journal.owes(lane) || !mustStop());
    open = going.map(({ lane }) => lane);
    if (open.length === 0) break;

    const waitedMs = Date.now() - (waitingSince ??= Date.now());
    const isWanted = waitedMs < silentMs || (await journal.rest(describeWaits(going.map(({ why }) => why))));
    if (!isWanted && open.some((lane) => !journal.owes(lane))) endings.push(cancelled);
    const signal = open.some((lane) => journal.owes(lane)) ? outOfTime : stopping;
    await sleep(pauseMs(waitedMs, Date.now() - startedAt), undefined, { signal });
  }
  // An outage leaves requests open, and they have to be settled before the run may end.
  if (errors.length > 0) throw errors.find(isOutage) ?? errors[0];
  const hasMore = !onlyOwed && !lanes.flat().every((task) => journal.isDone(task));
  if (endings.length === 0 && hasMore) stopping.throwIfAborted();
  return endings.find(({ status }) => status === "failed") ?? endings[0];
}

function byId(steps: Step[]): Map<string, Step> {
  return new Map(steps.map((step) => [step.id, step]));
}

/** Runs the tasks that are owed, and no others. */
export function runOwed(pass: Pass): Promise<Ending | undefined> {
  const steps = byId(pass.reviewed.steps);
  const owing = pass.reviewed.phases.flatMap(({ lanes }) => lanes.filter((lane) => pass.journal.owes(lane)));
  return runLanes(() => startRound(pass, steps, new Map()), owing, true);
}

/** Follows the phases of one sort. It answers with no ending after a wait that may have taken hours. */
async function follow(pass: Pass, verified: Step[], sort: Phase["onFailure"]): Promise<Ending | undefined> {
  const { reviewed, journal } = pass;
  const [steps, fresh] = [byId(reviewed.steps), byId(verified)];
  const newRound = (): Round => startRound(pass, steps, fresh);
  const phases = [...reviewed.phases.entries()].filter(([, { onFailure }]) => onFailure === sort);
  for (const [index, phase] of phases) {
    const { lanes, end } = phase;
    const tasks = tasksOf(phase);
    if (tasks.every((task) => journal.isDone(task))) continue;
    const failure = journal.failureAmong(tasks);
    if (failure) return failed(failure);
    journal.phase = index;
    const open = lanes.filter((lane) => !lane.every((task) => journal.isDone(task)));
    const ending = (await runLanes(newRound, open)) ?? (end && (await runLanes(newRound, [[end]])));
    if (ending) return ending;
    const tookLong = tasks.some((task) => task.kind === "wait" && task.until !== "served");
    if (tookLong && index !== phases.at(-1)?.[0]) return undefined;
  }
  return { status: "succeeded" };
}

function whyFailed(ending: Ending | undefined): string | undefined {
  if (ending?.status === "stale") return ending.differences.slice(0, 3).join(" ");
  return ending?.status === "failed" ? ending.why : undefined;
}

/** Whether a run that fails from here on has phases left to run. */
export function reactsToFailure({ reviewed, journal }: Pick<Pass, "reviewed" | "journal">): boolean {
  return journal.hasBegun && reviewed.phases.some(({ onFailure }) => onFailure);
}

/**
 * Goes on from wherever the journal stands. `verified` are the steps of a plan that was just compared with the reviewed
 * one. It answers with no ending after a long wait, and before it reacts to a failure, which may have ended one: whatever
 * the pass found out before that has to be asked again.
 */
export async function runPhases(pass: Pass, verified: Step[]): Promise<Ending | undefined> {
  const { journal } = pass;
  const { failure } = journal;
  if (failure) {
    const reacted = await follow(pass, [], "react");
    if (!reacted) return undefined;
    const troubles = [reacted, await follow(pass, [], "clean up")].flatMap((each) => whyFailed(each) ?? []);
    return failed([failure, ...troubles].map((text) => text.replace(/[^.!?]$/, "$&.")).join(" After that: "));
  }
  const ending = await follow(pass, verified, undefined);
  const message = whyFailed(ending);
  if (!message || !reactsToFailure(pass)) return ending;
  // The next pass must not take up the other phases again.
  if (!journal.failure)
    await journal.end({ id: "failure", kind: "wait", until: "complete", steps: [] }, { state: "failed", message });
  return undefined;
}
