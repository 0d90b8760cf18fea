import pMap from "p-map";
import { isClusterError } from "@/lib/cluster/error";
import { boundTo } from "@/lib/cluster/identity";
import { saveTransition } from "@/lib/db/change-transitions";
import { loadChange, type ChangeRecord } from "@/lib/db/changes";
import { readCheckedPlan } from "@/lib/db/documents";
import { readWrittenUids } from "@/lib/db/journal";
import { saveProgress, targetsWrittenSince } from "@/lib/db/queue";
import { transaction } from "@/lib/db/store";
import { writingSteps } from "@/lib/plan/plan";
import { giveWay } from "@/lib/runtime/give-way";
import { liveObjects } from "@/lib/stacks/live-objects";
import { isProblem } from "@/lib/wire/problem";
import type { Health } from "@/lib/workflow/change";
import { durationMs } from "@/lib/workflow/duration";
import type { Engine } from "./engine";
import { stepHealth, type Verdict } from "./step-health";

const worstFirst: Health[] = ["reverted", "degraded", "progressing"];
// An autoscaler acts every 15 seconds, which is often after the rollout looked fine.
const watchAfterHealthyMs = 60_000;

/** Undefined once later changes have written to every target: their health is the one that matters. */
async function observe(engine: Engine, change: ChangeRecord, finishedAt: Date): Promise<Verdict | undefined> {
  const plan = await readCheckedPlan(engine.store, change);
  const steps = writingSteps(plan);
  const superseded = await targetsWrittenSince(engine.store, change, steps, finishedAt);
  const watched = steps.filter(({ id }) => !superseded.has(id));
  if (steps.length > 0 && watched.length === 0) return undefined;
  try {
    const graceMs = durationMs(engine.config().execution.faultGrace);
    const faultsBefore = Date.now() - finishedAt.getTime() < graceMs ? 0 : Date.now() - graceMs;
    const uids = await readWrittenUids(engine.store, change);
    const cluster = boundTo({ ...engine.clusters.get(change.cluster), changeId: change.id }, plan.clusterIdentity);
    const targets = watched.map(({ target }) => target);
    const readLive = plan.stack && liveObjects(cluster, plan.stack.id, targets);
    const probe = { cluster, writtenAt: finishedAt.getTime(), faultsBefore, uids, readLive };
    const verdicts = await pMap(watched, (step) => giveWay().then(() => stepHealth(probe, step)), { concurrency: 8 });
    // A later change that began during these reads would look like someone undoing this one.
    const since = await targetsWrittenSince(engine.store, change, steps, finishedAt);
    if (since.size > superseded.size) return observe(engine, change, finishedAt);
    return (
      worstFirst.flatMap((worst) => verdicts.find(({ health }) => health === worst) ?? [])[0] ?? { health: "healthy" }
    );
  } catch (error) {
    if (!isClusterError(error) && !isProblem(error)) throw error;
    return { health: change.health ?? "progressing", detail: `Its health cannot be checked. ${error.message}` };
  }
}

function judge(change: ChangeRecord, seen: Verdict | undefined, pastDeadline: boolean): Verdict {
  const health = change.health ?? "progressing";
  // Once the rollout was healthy, later trouble is not this change's doing. Only an undo still is.
  if (health === "healthy") return seen?.health === "reverted" ? seen : { health };
  if (!seen) {
    // The Pods that showed the fault go with the later change, and this is then what tells why it was needed.
    const fault = health === "degraded" && change.healthDetail ? `${change.healthDetail} ` : "";
    return { health, detail: `${fault}A later change wrote to the same objects, so this one is no longer watched.` };
  }
  if (seen.health !== "progressing" || !pastDeadline) return seen;
  return { health: "degraded", detail: `The rollout did not finish in time. ${seen.detail}` };
}

/** Looks once at what a succeeded change wrote, stores what it saw, and sets the time of the next look. */
export async function checkHealth(engine: Engine, id: string): Promise<void> {
  const change = await loadChange(engine.store, id);
  const finishedAt = change.finishedAt ?? change.updatedAt;
  const started = Date.now();
  const seen = await observe(engine, change, finishedAt);

  const now = new Date();
  const ageMs = now.getTime() - finishedAt.getTime();
  const pastDeadline = ageMs >= durationMs(engine.config().execution.rolloutDeadline);
  const { health, detail = null } = judge(change, seen, pastDeadline);
  const healthyAt = change.healthyAt ?? (health === "healthy" ? now : null);
  const isOver =
    !seen ||
    health === "reverted" ||
    (healthyAt ? now.getTime() - healthyAt.getTime() >= watchAfterHealthyMs : pastDeadline);
  // A look at a large stack reads megabytes, so looking takes a bounded share of the time.
  const restMs = Math.min((now.getTime() - started) * (healthyAt ? 40 : 4), 30_000);
  const waitMs = Math.max(Math.min(ageMs / 4, 5000), 400, restMs);
  const progress = { healthDetail: detail, healthCheckAt: isOver ? null : new Date(now.getTime() + waitMs) };

  await transaction(engine.store, async (tx) => {
    const latest = await loadChange(tx, id);
    // This look was so slow that another replica has made a later one.
    if (latest.health !== change.health || latest.healthCheckAt === null) return;
    if (health === latest.health) return saveProgress(tx, latest, progress);
    const details = { health, summary: detail ?? "The rollout is healthy." };
    await saveTransition(
      tx,
      latest,
      { ...progress, health, healthyAt },
      { action: "change.health", actor: null, details },
    );
  });
}
