import { hash } from "node:crypto";
import type { ChangeRecord, RunKey } from "@/lib/db/changes";
import type { Staleness } from "@/lib/db/documents";
import type { Engine } from "@/lib/engine";
import { parseTarget, type Target } from "@/lib/kube/target";
import { namePrefixOf, unknownSuffix } from "@/lib/plan/hooks";
import type { Task } from "@/lib/plan/phases";
import type { Plan, Step } from "@/lib/plan/plan";
import { qualified } from "@/lib/plan/stages";
import type { Planning } from "@/lib/planning/preview/planning";
import { durationMs } from "@/lib/workflow/duration";
import type { Verdict } from "@/lib/workflow/watch";
import type { Journal } from "./journal";

/** How a run ends. */
export type Ending =
  | { status: "succeeded" }
  /** With `health`, what it wrote has turned out badly. */
  | { status: "failed" | "cancelled"; why: string; health?: Verdict }
  | ({ status: "stale" } & Staleness);

/** The task is not done, and gets another try. */
export type Waiting = { status: "waiting"; why: string };

/** What one try at a task comes to. Undefined means that it is done, and that the journal says so. */
export type Outcome = Ending | Waiting | undefined;

export const cancelled: Ending = { status: "cancelled", why: "Someone asked to stop it." };

export function failed(why: string): Ending {
  return { status: "failed", why };
}

export function waiting(why: string): Waiting {
  return { status: "waiting", why };
}

export type Shutdown = {
  /** The server is shutting down, so no task starts. */
  stopping: AbortSignal;
  /** Its grace period is over, so not even what is owed goes on. */
  outOfTime: AbortSignal;
};

/** What one pass over a change works with. An outage or a long wait ends a pass, and the next starts afresh. */
export type Pass = Shutdown & {
  engine: Engine;
  change: ChangeRecord;
  reviewed: Plan;
  journal: Journal;
  planning: Planning;
};

/** One try at each task that is due. */
export type Round = Pass & {
  stepOf(id: string): Step;
  /** By id: the steps of a fresh plan that was just compared with the reviewed one. */
  verified: Map<string, Step>;
  /** The tasks of a round share a read. */
  once<Result>(key: string, read: () => Promise<Result>): Promise<Result>;
};

/** Makes one try, and never sleeps. */
export type Handler<Some extends Task> = (round: Round, task: Some) => Promise<Outcome>;

export function isPastReadyDeadline({ engine, journal }: Pass, task: Task): boolean {
  return Date.now() - journal.firstTryOf(task) >= durationMs(engine.config().execution.readyDeadline);
}

/**
 * The object that a run's step makes. A generated name is worked out here, and not left to the cluster, so that whoever
 * resumes the run knows it, and no request can make a second object.
 */
export function targetMade({ id, runNumber, part }: RunKey, step: Step): Target {
  const prefix = step.operation.verb === "apply" && step.hook && namePrefixOf(step.operation.object);
  if (!prefix) return step.target;
  const suffix = hash("sha256", `${id} ${runNumber} ${qualified(part, step.id)}`).slice(0, unknownSuffix.length);
  return parseTarget({ ...step.target, name: prefix + suffix });
}
