/** How far a sequence has got through its stages, going by how its parts and the waits between them have ended. */
import { describeStage, endTask, gateKey, gateTasks, hasGate, qualified } from "@/lib/plan/stages";
import type { ChangeView, WaitResult } from "@/lib/wire/changes";
import type { StageView } from "@/lib/wire/plans";
import { durationMs } from "@/lib/workflow/duration";

export const stageLabels = {
  done: "Done",
  writing: "Writing",
  "awaiting-health": "Waiting for health",
  soaking: "Soaking",
  verifying: "Being verified",
  held: "Held",
  paused: "Paused",
  "to-come": "To come",
  failed: "Failed",
  unhealthy: "Not healthy",
  stopped: "Stopped here",
  unproven: "Written, not proven",
  "never-started": "Never started",
};
export type StageState = keyof typeof stageLabels;

/** `until` is when its soak ends. `why` is what holds it. */
export type StageProgress = { state: StageState; until?: string; why?: string };

type Run = Pick<ChangeView, "status" | "statusDetail" | "health" | "stage" | "paused" | "waits">;

/** Undefined until the sequence has started. */
export function progressOfStages(stages: StageView[], run: Run): StageProgress[] | undefined {
  const { status, statusDetail = "", health, stage: reached = -1, paused } = run;
  const isRunning = status === "running";
  if (reached < 0 && !isRunning && status !== "failed" && status !== "cancelled") return undefined;
  const waits = new Map(run.waits.map((wait) => [wait.waitId, wait]));
  const waitOf = (key: string, task: string): WaitResult | undefined => waits.get(qualified(key, task));

  function ofReached({ parts, soak }: StageView): StageProgress {
    const ends = parts.map(({ key }) => waitOf(key, endTask)?.state);
    if (ends.includes("failed")) return { state: "failed" };
    if (status !== "succeeded" && ends.some((end) => end !== "in-place"))
      return { state: isRunning ? "writing" : status === "failed" ? "failed" : "stopped" };
    const [healthy, soaked] = [gateTasks.healthy, gateTasks.soak].map((task) => waitOf(gateKey(reached), task));
    if (healthy?.state === "failed" || soaked?.state === "failed" || health === "degraded")
      return { state: "unhealthy" };
    if (!hasGate(stages, reached)) return { state: health === "progressing" ? "awaiting-health" : "done" };
    if ((soak ? soaked : healthy)?.state === "in-place" || status === "succeeded") return { state: "done" };
    if (!isRunning) return { state: "unproven" };
    if (!soak || !soaked) return { state: "awaiting-health" };
    return { state: "soaking", until: new Date(Date.parse(soaked.at) + durationMs(soak)).toISOString() };
  }
  const current = stages[reached] && ofReached(stages[reached]);

  return stages.map((_, index): StageProgress => {
    if (index < reached) return { state: "done" };
    if (index === reached && current) return current;
    if (!isRunning) return { state: "never-started" };
    if (index > reached + 1) return { state: "to-come" };
    if (paused) return { state: "paused" };
    const held = `${describeStage(stages, index)} is held. `;
    if (statusDetail.startsWith(held)) return { state: "held", why: statusDetail.slice(held.length) };
    return { state: !current || current.state === "done" ? "verifying" : "to-come" };
  });
}

/** The stage that soaks now, unless something else is the bigger news. */
export function soakOf(change: Run & Pick<ChangeView, "plan">): { stage: string; until: string } | undefined {
  const { stages = [] } = change.plan;
  const progress = progressOfStages(stages, change) ?? [];
  const index = progress.findIndex(({ until }) => until);
  const until = progress[index]?.until;
  if (!until || change.statusDetail?.includes(" is held. ")) return undefined;
  return { stage: describeStage(stages, index), until };
}
