import { whyNotSame } from "@/lib/cluster/identity";
import type { ChangeRecord } from "@/lib/db/changes";
import { readCheckedIntent, readCheckedPlan } from "@/lib/db/documents";
import { planDifferences } from "@/lib/plan/compare";
import { planPastPolicy } from "@/lib/workflow/break-glass";
import { durationMs } from "@/lib/workflow/duration";
import { checkAuthority } from "./authority";
import { cancelled, failed, type Ending } from "./ending";
import type { Engine } from "./engine";
import { frozenBecause } from "./hold";
import type { Journal } from "./journal";
import { planIntent, startPlanning } from "./plan-intent";
import { settle } from "./send";
import { untilEnding, writeStages } from "./write-stages";
import type { Writer } from "./writer";

/** Settles the requests that are in doubt. If any step has been written, it then runs the change to its end. */
async function resume(writer: Writer): Promise<Ending | undefined> {
  const { journal } = writer;
  const unsettled = await untilEnding([...journal.open.keys()], (stepId) => settle(writer, stepId));
  if (unsettled) return unsettled;
  if (journal.failure) return failed(journal.failure);
  // After our own first write a whole new plan would differ by that very write, so the rest is verified step by step.
  return journal.stepsIn("written").length > 0 ? writeStages(writer, []) : undefined;
}

/**
 * One pass over a claimed change, from wherever the journal says that it stands. It throws if the cluster is down, and
 * can then be called again.
 */
export async function execute(
  engine: Engine,
  change: ChangeRecord,
  journal: Journal,
  stopping: AbortSignal,
): Promise<Ending> {
  const intent = await readCheckedIntent(engine.store, change);
  const reviewed = await readCheckedPlan(engine.store, change);
  const authority = await checkAuthority(engine, change, intent, reviewed);
  if ("why" in authority) return failed(authority.why);

  const planning = await startPlanning(engine, authority.requester, intent, change.id, reviewed.clusterIdentity);
  const readyMs = durationMs(engine.config().execution.readyDeadline);
  const writer = { planning, changeId: change.id, journal, reviewed, readyMs, stopping };
  const resumed = await resume(writer);
  if (resumed) return resumed;

  if (change.cancelRequested) return cancelled;
  if (change.expiresAt <= new Date()) return failed("The approval expired before the change could run.");
  const frozen = frozenBecause(engine, change);
  if (frozen) return failed(frozen);
  const elsewhere = await whyNotSame(planning.cluster, reviewed.clusterIdentity);
  if (elsewhere) return { status: "stale", differences: [elsewhere] };
  const planned = await planIntent(engine, authority.requester, intent, { changeId: change.id, reviewed });
  const fresh = change.terms.glassBrokenBy ? planPastPolicy(planned) : planned;
  // A slow request of ours may have landed while the plan was made.
  const late = await resume(writer);
  if (late) return late;
  const differences = planDifferences(reviewed, fresh);
  if (differences.length > 0) return { status: "stale", differences, plan: fresh };
  return writeStages(writer, fresh.steps);
}
