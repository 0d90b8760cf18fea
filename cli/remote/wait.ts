import { setTimeout as sleep } from "node:timers/promises";
import { oneLine } from "@/cli/terminal";
import { standing } from "@/cli/text/change";
import { nameClusters, phasesOfPart } from "@/cli/text/stages";
import {
  describePhase,
  placeOf,
  progressOf,
  type PhaseProgress,
  type PhaseState,
} from "@/components/changes/phase-progress";
import { soakOf } from "@/components/changes/stage-progress";
import { hasOrder } from "@/components/plans/phases";
import { clustersOf } from "@/components/plans/stage-groups";
import { isProblem } from "@/lib/plan/problem";
import { describeStage } from "@/lib/plan/stages";
import { messageOf } from "@/lib/runtime/errors";
import type { ChangeProgress, ChangeView } from "@/lib/wire/changes";
import type { Environments } from "@/lib/workflow/environments";
import type { Connection } from "./connection";
import { endingOf, type Ending } from "./endings";
import { isPassing, request } from "./request";

export type WaitOptions = {
  timeoutMs: number;
  note(text: string): void;
  environments?: Environments;
  shortestPauseMs?: number;
};

const longestPauseMs = 5000;
const longestLookMs = 30_000;
const notReached: PhaseState[] = ["to-come", "not-run", "in-reserve", "skipped"];

/** A plan can be megabytes, and a wait hours. So the whole change is only read again once something has happened to it. */
async function look(connection: Connection, held: ChangeView, timeoutMs: number): Promise<ChangeView> {
  const path = `/changes/${held.id}`;
  const progress = await request<ChangeProgress>(connection, `${path}/progress`, "results", { timeoutMs });
  const hasMoved = (["planVersion", "status", "health"] as const).some((key) => progress[key] !== held[key]);
  const newest = Math.max(progress.timeline.at(-1)?.seq ?? 0, progress.lastComment ?? 0);
  if (hasMoved || newest > (held.timeline.at(-1)?.seq ?? 0))
    return request<ChangeView>(connection, path, "plan", { timeoutMs });
  const { intent, plan, stale, runs, timeline } = held;
  return { ...progress, intent, plan, stale, runs, timeline };
}

function phasesReached(phases: PhaseProgress[]): string[] {
  const reached = hasOrder(phases) ? phases.filter(({ state }) => state && !notReached.includes(state)) : [];
  return reached.map((phase) => `${placeOf(phase, phases)}: ${describePhase(phase)}.`);
}

/** A line for each stage and each phase that the run has reached, under a key that stays its own. */
function milestones(change: ChangeView, environments: Environments | undefined): [key: string, line: string][] {
  const { stages } = change.plan;
  if (!stages) return phasesReached(progressOf(change)).map((line, i) => [`${i}`, line]);
  return stages
    .slice(0, (change.stage ?? -1) + 1)
    .flatMap((stage, index): [string, string][] => [
      [
        `stage ${index}`,
        `${describeStage(stages, index)} of ${stages.length}: ${nameClusters(clustersOf([stage]), environments)}`,
      ],
      ...stage.parts.flatMap((part) =>
        phasesReached(phasesOfPart(change.plan, part, change)).map((line, i): [string, string] => [
          `part ${part.key} ${i}`,
          `  In ${part.cluster}: ${line}`,
        ]),
      ),
    ]);
}

/** Tells of each stage and phase that the run reaches, also between two looks, and of what it waits for there, once. */
function runTeller({ note, environments }: WaitOptions): (change: ChangeView) => void {
  const told = new Set<string>();
  let last = "";
  return (change) => {
    function tell(key: string, line: string): void {
      const ofRun = `${change.runs.length} ${key}`;
      if (told.has(ofRun) || line === last) return;
      note(line);
      told.add(ofRun);
      last = line;
    }
    const reached = milestones(change, environments);
    for (const [key, line] of reached) tell(key, oneLine(line));
    // A rollout counts its Pods, and each new count is no news. A fault is.
    const matter = change.statusDetail?.replace(/(?<![\w-])\d+/g, "");
    // A soak that starts over is news, and so is going on after each pause.
    const soak = soakOf(change)?.until;
    const pauses = change.timeline.filter(({ action }) => action === "change.unpaused").length;
    if (change.status === "running" && (matter || reached.length === 0))
      tell(matter ? `${reached.length} ${soak} ${pauses} ${matter}` : "", standing(change));
  };
}

/** It asks again and again, where a stream would have to be resumed after each restart of the server or a proxy. */
export async function waitFor(
  connection: Connection,
  proposed: ChangeView,
  options: WaitOptions,
): Promise<{ change: ChangeView; ending: Ending }> {
  const { timeoutMs, note, shortestPauseMs = 250 } = options;
  const deadline = Date.now() + timeoutMs;
  const tellRun = runTeller(options);
  let [change, last, pauseMs] = [proposed, "", shortestPauseMs];
  let ending: Ending | undefined;
  let trouble: string | undefined;
  for (;;) {
    tellRun(change);
    ending ??= endingOf(change);
    if (ending && !change.revertDue) return { change, ending };
    if (Date.now() >= deadline) return { change, ending: ending ?? "timeout" };
    const news = trouble ?? standing(change);
    if (news !== last && (trouble || change.status !== "running")) note(news);
    pauseMs = news === last ? Math.min(pauseMs * 1.25, longestPauseMs) : shortestPauseMs;
    last = news;
    await sleep(Math.min(pauseMs, deadline - Date.now()));
    try {
      // The look at the deadline itself still gets a second.
      change = await look(connection, change, Math.min(Math.max(deadline - Date.now(), 1000), longestLookMs));
      trouble = undefined;
    } catch (error) {
      if (!isPassing(error) && !(isProblem(error) && error.code === "rate-limited")) throw error;
      trouble = `${messageOf(error)} Still waiting.`;
    }
  }
}
