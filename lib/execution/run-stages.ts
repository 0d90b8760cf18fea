/**
 * Runs a sequence. Each stage's parts run side by side, each as any other change does, with a journal of its own. What
 * is particular to a sequence happens at the gate before each stage, where it writes nothing and may stay for days:
 *
 * 1. The stage before has to be healthy, and to have stayed so for its soak. It is watched until the gate opens.
 * 2. A pause, a freeze or a cluster that does not answer holds the gate. A cancel, a later change to the same objects or
 *    the end of the approval ends the run.
 * 3. The stage is planned again and compared with its review. Before the first write, so are all the later ones.
 *
 * All of that is in the journals and the change's row, so any worker can go on from any point.
 */
import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import { ClusterError, isClusterError, isOutage } from "@/lib/cluster/error";
import { markTold } from "@/lib/db/change-news";
import { saveTransition } from "@/lib/db/change-transitions";
import { inPart, loadChange, type ChangeRecord } from "@/lib/db/changes";
import { asItRuns, readWatch, saveWatch } from "@/lib/db/documents";
import { saveProgress } from "@/lib/db/queue";
import type { Wait } from "@/lib/plan/phases";
import type { Step } from "@/lib/plan/plan";
import { describeStage, endTask, gateKey, gateTasks, hasGate, partsOf, type Part } from "@/lib/plan/stages";
import { askedParts } from "@/lib/planning/inverses";
import { partsAtOnce, restsOn } from "@/lib/planning/plan-change";
import type { EarlierPart } from "@/lib/planning/preview/planning";
import { messageOf } from "@/lib/runtime/errors";
import { durationMs, soaksBeforeLast } from "@/lib/workflow/duration";
import { formatTime } from "@/lib/workflow/freezes";
import { combine, withSeen, type Verdict } from "@/lib/workflow/watch";
import {
  authorityOf,
  ConfigSettling,
  crashedTooOften,
  endingOfError,
  passUntilEnding,
  verify,
  type Authority,
  type Run,
} from "./execute";
import { finishPart } from "./finish";
import { Journal } from "./journal";
import { pauseMs } from "./run-phases";
import { cancelled, failed, waiting, type Ending, type Waiting } from "./task";
import { asOutage } from "./wait";
import { longestWaitMs, overtaker } from "./wait-for-health";
import { loadWatched, lookAtPart } from "./watch-health";

/** `atWork` has the journals in use, which tell whether the run is at rest. */
type Sequence = Run & { atWork: Set<Journal>; parts: Part[] };
type Opened<Some extends Part = Part> = Run & { part: Some };

/** `next` is the index of the stage that it leads to. After the last stage's soak there is no such stage. */
type Gate = { run: Sequence; journal: Journal; next: number };

/** By part: the steps of a plan that was just compared with the reviewed one. */
type Open = { status: "open"; verified: Map<string, Step[]> };

const taskOf = (id: string): Wait => ({ id, kind: "wait", until: "healthy", steps: [] });
const [healthyTask, soakTask] = [taskOf(gateTasks.healthy), taskOf(gateTasks.soak)];

const stagesOf = ({ whole }: Run): NonNullable<Run["whole"]["stages"]> => whole.stages ?? [];
const partsIn = ({ parts }: Sequence, stage: number): Part[] => parts.filter((part) => part.stage === stage);

async function openParts<Some extends Part>(run: Sequence, parts: Some[]): Promise<Opened<Some>[]> {
  const { store } = run.engine;
  const change = await loadChange(store, run.claim.changeId);
  return pMap(
    parts,
    async (part) => {
      const own = inPart(change, part);
      return {
        ...run,
        part,
        journal: await Journal.load(store, run.claim, own),
        reviewed: await asItRuns(store, own, part.plan),
      };
    },
    { concurrency: 1 },
  );
}

/** Says where it happened. */
function located(run: Run, { stage, cluster }: Part, ending: Ending): Ending {
  const where = (text: string): string => `${describeStage(stagesOf(run), stage)}, in ${cluster}: ${text}`;
  if (ending.status === "stale") return { status: "stale", differences: ending.differences.map(where) };
  return ending.status === "succeeded" ? ending : { ...ending, why: where(ending.why) };
}

/** A gate is a wait, for which a 500 is an outage too. An outage's own words need not say which cluster it is about. */
function waitingOn<Result>({ cluster }: Part, asking: Promise<Result>): Promise<Result> {
  return asking.catch(asOutage).catch((error: unknown) => {
    if (!isClusterError(error) || !isOutage(error)) throw error;
    const { code, message, status, reason } = error;
    throw new ClusterError(code, `It waits for the cluster ${cluster}. ${message}`, status, reason);
  });
}

/** Undefined if all have succeeded. */
function worstOf(endings: Ending[]): Ending | undefined {
  const differences = endings.flatMap((ending) => (ending.status === "stale" ? ending.differences : []));
  const stale = differences.length > 0 ? ({ status: "stale", differences } as const) : undefined;
  return (
    endings.find(({ status }) => status === "failed") ?? stale ?? endings.find(({ status }) => status === "cancelled")
  );
}

/** An object that a stage leaves unchanged may have been written by an earlier try, so it has to be healthy too. */
async function lookAtStage({ run, journal, next }: Gate, change: ChangeRecord): Promise<Verdict> {
  const { engine } = run;
  const earlier = await readWatch(engine.store, change);
  if (!earlier) throw new Error("What the run has seen of its stages is lost.");
  const looks = await pMap(
    partsIn(run, next - 1),
    async (part) => {
      const watched = await loadWatched(engine.store, inPart(change, part), part.plan);
      const standing = part.plan.steps.filter(
        ({ effect, hook, operation: { verb } }) =>
          effect === "unchanged" && !hook && (verb === "apply" || verb === "patch"),
      );
      const steps = [...watched.steps.filter(({ effect }) => effect !== "unchanged"), ...standing];
      const isSettled = (last?: Verdict): boolean => journal.isDone(healthyTask) && last?.health === "healthy";
      return {
        key: part.key,
        seen: await waitingOn(part, lookAtPart(engine, watched, steps, earlier, { isSettled })),
      };
    },
    { concurrency: partsAtOnce },
  );
  const memory = looks.reduce((all, { key, seen }) => withSeen(all, key, seen), earlier);
  if (JSON.stringify(memory) !== JSON.stringify(earlier)) await journal.keep((tx) => saveWatch(tx, change, memory));
  const seen = looks.flatMap((look) => look.seen);
  const verdict = combine(seen, []);
  const doubted =
    (verdict.health === "healthy" || verdict.health === "unknown") && seen.find((one) => one.isOnProbation);
  return doubted ? { health: "progressing", detail: doubted.detail ?? "A fault has yet to pass." } : verdict;
}

/** Undefined once the stage before the gate is healthy, and has stayed so for its soak. */
async function prove(gate: Gate, change: ChangeRecord): Promise<Ending | Waiting | undefined> {
  const { run, journal, next } = gate;
  const [stage, soak] = [describeStage(stagesOf(run), next - 1), stagesOf(run)[next - 1]?.soak];
  const { health, detail = "" } = await lookAtStage(gate, change);
  const task = journal.isDone(healthyTask) && soak ? soakTask : healthyTask;
  const isEndless = !journal.isDone(healthyTask) && Date.now() - journal.firstTryOf(healthyTask) >= longestWaitMs;
  // A revert passes through the states that its change did, and what broke them may be undone only by a later stage.
  const isBroken = health === "degraded" && change.revertsId === null;
  if (isBroken || health === "reverted" || (health === "progressing" && isEndless)) {
    const what = journal.isDone(healthyTask) ? "did not stay healthy" : "did not become healthy";
    const why = `${stage} ${what}${next < stagesOf(run).length ? ", so the next was not started" : ""}. ${detail}`;
    await journal.end(task, { state: "failed", message: why });
    return { status: "failed", why, health: { health: health === "reverted" ? health : "degraded", detail } };
  }
  if (health === "progressing") {
    // The soak starts over.
    if (journal.stateOf(soakTask) === "waiting") await journal.forget(soakTask);
    if (!journal.stateOf(healthyTask)) await journal.beginWait(healthyTask);
    return waiting(`${stage} is written, and has yet to be healthy. ${detail}`);
  }
  if (!journal.isDone(healthyTask)) {
    const message = health === "unknown" ? `${stage} passed without word of some objects. ${detail}` : undefined;
    await journal.end(healthyTask, { state: "in-place", message });
  }
  if (!soak || journal.isDone(soakTask)) return undefined;
  const until = journal.firstTryOf(soakTask) + durationMs(soak);
  if (Date.now() >= until) return void (await journal.end(soakTask, { state: "in-place" }));
  if (!journal.stateOf(soakTask)) await journal.beginWait(soakTask);
  return waiting(`${stage} is healthy, and soaks for ${soak}, until ${formatTime(new Date(until), "UTC")} (UTC).`);
}

/** The timeline tells of each kind of hold once for a stage. */
async function hold({ run, journal, next }: Gate, kind: string, why: string): Promise<Waiting> {
  const summary = `${describeStage(stagesOf(run), Math.min(next, stagesOf(run).length - 1))} is held. ${why}`;
  if (!journal.isRestingFor(summary))
    await journal.keep(async (tx, change) => {
      if (await markTold(tx, change.id, `run ${change.runNumber}, stage ${next}, ${kind}`))
        await saveTransition(tx, change, {}, { action: "change.held", actor: null, details: { summary } });
    });
  return waiting(summary);
}

function whyTooLate({ run, next }: Gate, { expiresAt }: ChangeRecord): string | undefined {
  const stages = stagesOf(run);
  if (next === stages.length) return undefined;
  if (expiresAt <= new Date()) return `${describeStage(stages, next)} was not started, since the approval has expired.`;
  const wouldExpire = next === 0 && expiresAt.getTime() <= Date.now() + soaksBeforeLast(stages);
  return wouldExpire ? "The approval would expire during the soaks, before the last stage could start." : undefined;
}

/** With `earlierOf`, each is planned on top of those parts. Undefined if one has to be verified once more. */
async function verifyParts(
  run: Sequence,
  change: ChangeRecord,
  authority: Authority,
  parts: EarlierPart[],
  earlierOf?: (part: EarlierPart) => EarlierPart[],
): Promise<Open | Ending | undefined> {
  const results = await pMap(
    await openParts(run, parts),
    async ({ part, ...opened }) => {
      const claimed = { ...opened, change: inPart(change, part) };
      return { part, result: await waitingOn(part, verify(claimed, authority, { earlier: earlierOf?.(part) })) };
    },
    { concurrency: partsAtOnce },
  );
  const ending = worstOf(
    results.flatMap(({ part, result }) => (result && "status" in result ? located(run, part, result) : [])),
  );
  if (ending || results.some(({ result }) => !result)) return ending;
  const verified = new Map(results.flatMap(({ part, result }) => (Array.isArray(result) ? [[part.key, result]] : [])));
  return { status: "open", verified };
}

/** Undefined if the gate is to be tried again at once. */
async function tryGate(gate: Gate): Promise<Open | Ending | Waiting | undefined> {
  const { run, journal, next } = gate;
  const stages = stagesOf(run);
  const change = await loadChange(run.engine.store, run.claim.changeId);
  if (change.cancelRequested) return cancelled;
  const late = whyTooLate(gate, change);
  if (late) return failed(late);
  const unproven = next > 0 ? await prove(gate, change) : undefined;
  if (unproven?.status === "waiting" && change.paused) return waiting(`It is paused. ${unproven.why}`);
  if (unproven || next === stages.length) return unproven ?? { status: "succeeded" };
  if (change.paused) return waiting(`It is paused before stage ${next + 1}, until someone resumes it.`);

  const authority = await authorityOf({ ...run, change }, next);
  if ("why" in authority) return failed(authority.why);
  const { intent, obstacle, freeze } = authority;
  if (obstacle || intent.type !== "sequence") return failed(obstacle ?? "The stored change is not a sequence.");
  if (freeze) return hold(gate, freeze, freeze);

  const asked = askedParts(intent, run.whole);
  if (next === 0) {
    const later = asked.filter(({ stage }) => stage > 0);
    const ahead = await verifyParts(run, change, authority, later, (own) =>
      asked.filter((other) => restsOn(own, other)),
    );
    if (ahead?.status !== "open") return ahead;
  }
  const open = await verifyParts(
    run,
    change,
    authority,
    asked.filter(({ stage }) => stage === next),
  );
  if (open?.status !== "open") return open;

  // Verifying can take minutes, in which the policy, the grants or the clock may have closed the gate again.
  const latest = await authorityOf({ ...run, change }, next);
  if ("why" in latest || latest.obstacle || latest.freeze || whyTooLate(gate, change)) return undefined;
  return journal.keep(async (tx, now): Promise<Open | undefined> => {
    if (now.paused || now.cancelRequested) return undefined;
    const details = { summary: `${describeStage(stages, next)} of ${stages.length}.` };
    const update = { stage: next, betweenStages: false, statusDetail: null, crashes: 0 };
    await saveTransition(tx, now, update, { action: "change.stage-started", actor: null, details });
    return open;
  });
}

async function passGate(run: Sequence, next: number): Promise<Open | Ending> {
  const { engine, claim, stopping } = run;
  const change = await loadChange(engine.store, claim.changeId);
  const journal = await Journal.load(engine.store, claim, { ...change, part: gateKey(next - 1) });
  const { failure } = journal;
  if (failure) return { status: "failed", why: failure, health: { health: "degraded" } };
  const crashed = crashedTooOften(claim);
  if (crashed) return crashed;
  const gate = { run, journal, next };
  await journal.keep((tx, now) => saveProgress(tx, now, { betweenStages: true }));
  run.atWork.add(journal);
  try {
    for (const since = Date.now(); ;) {
      stopping.throwIfAborted();
      const startedAt = Date.now();
      const outcome = await tryGate(gate).catch((error: unknown) => {
        if (error instanceof ConfigSettling) return waiting(`Waiting. ${error.message}`);
        if (stopping.aborted || !isOutage(error)) throw error;
        // With no stage to come, no approval's end would ever end the wait.
        if (next === stagesOf(run).length && Date.now() - journal.answeredAt >= longestWaitMs) throw error;
        return hold(gate, "outage", messageOf(error)).then((held) => ({ ...held, isOutage: true }));
      });
      if (!outcome) continue;
      if (outcome.status !== "waiting") return outcome;
      if (!("isOutage" in outcome)) journal.answeredAt = Date.now();
      const later = await overtaker({ engine, change });
      if (later) {
        const left =
          next < stagesOf(run).length
            ? `${describeStage(stagesOf(run), next)} was not started`
            : "Its last soak was ended";
        const why = `It was overtaken by #${later}, which changes the same objects. ${left}.`;
        return { status: "cancelled", why, health: { health: "superseded", detail: why } };
      }
      if (!(await journal.rest(outcome.why))) return cancelled;
      await sleep(Math.max(pauseMs(Date.now() - since, Date.now() - startedAt), 100), undefined, { signal: stopping });
    }
  } finally {
    run.atWork.delete(journal);
  }
}

async function runPart(run: Sequence, opened: Opened, verified: Step[] | undefined): Promise<Ending> {
  const { journal, part } = opened;
  const { state, message = "" } = journal.entries.get(endTask) ?? {};
  if (state)
    return state === "in-place"
      ? { status: "succeeded" }
      : located(run, part, { status: state === "skipped" ? "cancelled" : "failed", why: message });
  run.atWork.add(journal);
  try {
    const ending = await passUntilEnding(opened, verified).catch((error: unknown) => endingOfError(run, error));
    return located(run, part, await finishPart(run.engine, journal, opened.reviewed, ending));
  } finally {
    run.atWork.delete(journal);
  }
}

/** Undefined once all its parts have succeeded. One that fails does not stop those beside it halfway. */
async function runStage(run: Sequence, stage: number): Promise<Ending | undefined> {
  let parts = await openParts(run, partsIn(run, stage));
  let verified = new Map<string, Step[]>();
  if (parts.every(({ journal }) => journal.entries.size === 0)) {
    const passed = await passGate(run, stage);
    if (passed.status !== "open") return passed;
    [verified, parts] = [passed.verified, await openParts(run, partsIn(run, stage))];
  }
  const results = await Promise.allSettled(parts.map((opened) => runPart(run, opened, verified.get(opened.part.key))));
  return worstOf(
    results.map((result) => {
      if (result.status === "rejected") throw result.reason;
      return result.value;
    }),
  );
}

export async function runStages(whole: Run, atWork: Set<Journal>): Promise<Ending> {
  const run = { ...whole, atWork, parts: partsOf(whole.whole) };
  const stages = stagesOf(run);
  for (const stage of stages.keys()) {
    const ending = await runStage(run, stage);
    if (ending) return ending;
  }
  const last = hasGate(stages, stages.length - 1) ? await passGate(run, stages.length) : undefined;
  return last && last.status !== "open" ? last : { status: "succeeded" };
}
