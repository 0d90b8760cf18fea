import pMap from "p-map";
import { isClusterError } from "@/lib/cluster/error";
import { boundTo } from "@/lib/cluster/identity";
import { saveTransition } from "@/lib/db/change-transitions";
import { inPart, loadChange, type ChangeRecord } from "@/lib/db/changes";
import { asItRuns, readCheckedPlan, readWatch, saveWatch } from "@/lib/db/documents";
import { readJournal, targetsWrittenSince, type JournalEntry, type LaterWrite } from "@/lib/db/journal";
import { saveProgress, wayBackDue } from "@/lib/db/queue";
import { transaction, type Reader } from "@/lib/db/store";
import type { Engine } from "@/lib/engine";
import { subresourceOf, type Plan, type Step } from "@/lib/plan/plan";
import { isProblem } from "@/lib/plan/problem";
import { partsOf } from "@/lib/plan/stages";
import { durationMs } from "@/lib/workflow/duration";
import {
  combine,
  memoryOf,
  scheduled,
  superseded,
  withSeen,
  type Verdict,
  type WatchMemory,
} from "@/lib/workflow/watch";
import { startLook } from "./look";
import { lookAtSteps, type Known, type StepSeen } from "./step-health";

/** `isLast` when nothing is left to watch. */
type Observation = {
  verdict: Verdict;
  memory: WatchMemory;
  dueMs?: number;
  isOnProbation?: boolean;
  isLast?: true;
};

const finishedAtOf = (change: ChangeRecord): Date => change.finishedAt ?? change.updatedAt;
const storedVerdict = ({ health, healthDetail }: ChangeRecord): Verdict => ({
  health: health ?? "progressing",
  detail: healthDetail ?? undefined,
});

/**
 * A later change's health is the one that matters for what it wrote. But a mere scale leaves this change's Pods
 * running, so they are still watched unless the change had nothing else to show.
 */
function stillWatched(steps: Step[], later: Map<string, LaterWrite>): Step[] {
  return steps.filter(
    ({ id, operation }) => !later.has(id) || (later.get(id) === "scale" && subresourceOf(operation) !== "scale"),
  );
}

/** Where deletions were left undone, the rollout that they waited for is watched in their place, written or not. */
function stepsToWatch({ steps, phases }: Plan, entries: Map<string, JournalEntry>): Step[] {
  const isSkipped = ({ id }: { id: string }): boolean => entries.get(id)?.state === "skipped";
  const awaited = new Set(phases.flatMap(({ end }) => (end && isSkipped(end) ? end.steps : [])));
  return steps.filter((step) => !step.hook && (step.effect === "unchanged" ? awaited.has(step.id) : !isSkipped(step)));
}

/** What a change, or one part of a sequence, has written. */
type Watched = { change: ChangeRecord; plan: Plan; entries: Map<string, JournalEntry>; steps: Step[] };

export async function loadWatched(store: Reader, change: ChangeRecord, reviewed: Plan): Promise<Watched> {
  const plan = await asItRuns(store, change, reviewed);
  const entries = new Map((await readJournal(store, change)).map((entry) => [entry.taskId, entry]));
  return { change, plan, entries, steps: stepsToWatch(plan, entries) };
}

/** Of an object that several stages have written, the last write counts. */
async function loadAllWatched(store: Reader, change: ChangeRecord): Promise<Watched[]> {
  const plan = await readCheckedPlan(store, change);
  if (!plan.stages) return [await loadWatched(store, change, plan)];
  const taken = new Set<string>();
  const all: Watched[] = [];
  for (const part of partsOf(plan).toReversed()) {
    const watched = await loadWatched(store, inPart(change, part), part.plan);
    const steps = watched.steps.filter(({ id }) => !taken.has(`${part.cluster} ${id}`));
    for (const { id } of steps) taken.add(`${part.cluster} ${id}`);
    all.unshift({ ...watched, steps });
  }
  return all;
}

export async function lookAtPart(
  engine: Engine,
  { change, plan, entries }: Watched,
  steps: Step[],
  memory: WatchMemory,
  known: Pick<Known, "isSettled" | "isRescaled">,
): Promise<StepSeen[]> {
  if (steps.length === 0) return [];
  const cluster = boundTo({ ...engine.clusters.get(change.cluster), changeId: change.id }, plan.clusterIdentity);
  const seen = await lookAtSteps(startLook(cluster, engine.config()), plan, steps, {
    ...known,
    memory: { writtenAt: finishedAtOf(change).getTime(), ...memoryOf(memory, change.part) },
    uidOf: ({ id }) => entries.get(id)?.uid,
  });
  if (change.part === undefined) return seen;
  return seen.map((one) => ({ ...one, detail: one.detail && `In ${change.cluster}, ${one.detail}` }));
}

async function observe(engine: Engine, change: ChangeRecord, memory: WatchMemory): Promise<Observation> {
  const [stored, finishedAt] = [storedVerdict(change), finishedAtOf(change)];
  const laterOf = (part: Watched): Promise<Map<string, LaterWrite>> =>
    targetsWrittenSince(engine.store, part.change, part.steps, finishedAt);
  const parts = await pMap(await loadAllWatched(engine.store, change), async (part) => {
    const later = await laterOf(part);
    return { ...part, later, watched: stillWatched(part.steps, later) };
  });
  const isOver = parts.every(({ steps, later, watched }) =>
    stored.health === "healthy" ? watched.length === 0 : steps.every(({ id }) => later.has(id)),
  );
  if (isOver && parts.some(({ steps }) => steps.length > 0))
    return { verdict: stored.health === "healthy" ? stored : superseded(stored), memory, isLast: true };

  const isSettled: Known["isSettled"] = (earlier) =>
    stored.health === "healthy" || (stored.health === "unknown" && earlier?.health === "healthy");
  const looks = await pMap(
    parts,
    async (part) => {
      const known = { isSettled, isRescaled: ({ id }: Step) => part.later.has(id) };
      return { part, seen: await lookAtPart(engine, part, part.watched, memory, known) };
    },
    { concurrency: 8 },
  );
  // A later change that began during these reads would look like someone undoing this one.
  for (const part of parts)
    if ([...(await laterOf(part))].some(([id, write]) => part.later.get(id) !== write))
      return observe(engine, change, memory);

  const seen = looks.flatMap((look) => look.seen);
  const overtaken = parts.flatMap(({ change: { part }, steps, watched }) => {
    const watchedIds = new Set(watched.map(({ id }) => id));
    return steps
      .filter(({ id }) => stored.health !== "healthy" && !watchedIds.has(id))
      .map(
        ({ id }) =>
          memoryOf(memory, part).steps[id] ?? (change.healthyAt ? ({ health: "healthy" } as const) : undefined),
      );
  });
  const verdict = combine(seen, overtaken);
  // After a relapse, only being healthy again is a recovery. A container is up and ready between its crashes.
  const isRelapsed = stored.health === "degraded" && memory.hasSettled && verdict.health === "progressing";
  return {
    verdict: isRelapsed ? stored : verdict,
    memory: looks.reduce((all, look) => withSeen(all, look.part.change.part, look.seen), memory),
    dueMs: seen.reduce((soonest, { dueMs = Infinity }) => Math.min(soonest, dueMs), Infinity),
    isOnProbation: seen.some(({ isOnProbation }) => isOnProbation),
  };
}

/** An outage is no verdict on the change. */
function unobserved(change: ChangeRecord, memory: WatchMemory, error: unknown): Observation {
  if (!isClusterError(error) && !isProblem(error)) throw error;
  const stored = storedVerdict(change);
  const detail = stored.health === "progressing" ? `Its health cannot be checked. ${error.message}` : stored.detail;
  return { verdict: { ...stored, detail }, memory };
}

/** Looks once at what a succeeded change wrote, stores what it saw, and sets the time of the next look. */
export async function checkHealth(engine: Engine, id: string): Promise<void> {
  const change = await loadChange(engine.store, id);
  const finishedAt = finishedAtOf(change).getTime();
  const earlier = (await readWatch(engine.store, change)) ?? {
    startedAt: finishedAt,
    movedAt: change.healthyAt?.getTime() ?? finishedAt,
    steps: {},
  };
  const started = Date.now();
  const { verdict, dueMs, isOnProbation, isLast, ...seen } = await observe(engine, change, earlier).catch(
    (error: unknown) => unobserved(change, earlier, error),
  );

  const now = Date.now();
  const memory = {
    ...seen.memory,
    movedAt: verdict.health === change.health ? earlier.movedAt : now,
    hasSettled: earlier.hasSettled || verdict.health === "healthy" || verdict.health === "unknown",
  };
  const { health, detail, waitMs } = scheduled(verdict, {
    ageMs: now - finishedAt,
    heldMs: now - memory.movedAt,
    watchAfterHealthyMs: isOnProbation ? Infinity : durationMs(engine.config().execution.watchAfterHealthy),
    tookMs: now - started,
    dueMs,
  });
  const healthCheckAt = isLast || waitMs === undefined ? null : new Date(now + waitMs);
  const progress = { healthDetail: detail ?? null, healthCheckAt };

  await transaction(engine.store, async (tx) => {
    const latest = await loadChange(tx, id);
    // This look was so slow that another replica has made a later one.
    if (latest.health !== change.health || latest.healthCheckAt === null) return;
    if (!healthCheckAt) await saveWatch(tx, latest, undefined);
    else if (JSON.stringify(memory) !== JSON.stringify(earlier)) await saveWatch(tx, latest, memory);
    if (health === latest.health) return saveProgress(tx, latest, progress);
    const healthyAt = latest.healthyAt ?? (health === "healthy" ? new Date(now) : null);
    const details = { health, summary: detail ?? "The rollout is healthy." };
    await saveTransition(
      tx,
      latest,
      { ...progress, health, healthyAt, ...(health === "degraded" && (await wayBackDue(tx, latest))) },
      { action: "change.health", actor: null, details },
    );
  });
}
