import type { ChangeRecord } from "@/lib/db/changes";
import { readCheckedIntent, readCheckedPlan } from "@/lib/db/documents";
import { planDifferences } from "@/lib/plan/compare";
import { writingSteps, type Step } from "@/lib/plan/plan";
import { checkAuthority } from "./authority";
import { cancelled, failed, type Ending } from "./ending";
import type { Engine } from "./engine";
import type { Journal } from "./journal";
import { planIntent, startPlanning } from "./plan-intent";
import { settle, writeStep, type Writer } from "./write-step";

async function writeSteps(writer: Writer, verified: Step[], stopping: AbortSignal): Promise<Ending> {
  const fresh = new Map(verified.map((step) => [step.id, step]));
  for (const step of writingSteps(writer.reviewed)) {
    if (writer.journal.isDone(step.id)) continue;
    stopping.throwIfAborted();
    const ending = await writeStep(writer, step, fresh.get(step.id));
    if (ending) return ending;
  }
  return { status: "succeeded" };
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
  if (journal.stepsIn("failed", "unknown").length > 0) return failed("A step did not complete.");

  const planning = startPlanning(engine, authority.requester, intent, change.id);
  const writer = { planning, changeId: change.id, journal, reviewed };
  for (const [stepId, attempt] of [...journal.open]) {
    const ending = await settle(writer, stepId, attempt);
    if (ending) return ending;
  }

  // After our own first write a whole new plan would differ by that very write, so the rest is verified step by step.
  if (journal.stepsIn("written").length > 0) return writeSteps(writer, [], stopping);

  if (change.cancelRequested) return cancelled;
  if (change.expiresAt <= new Date()) return failed("The approval expired before the change could run.");
  const fresh = await planIntent(engine, authority.requester, intent, change.id);
  const differences = planDifferences(reviewed, fresh);
  if (differences.length > 0) return { status: "stale", differences, plan: fresh };
  return writeSteps(writer, fresh.steps, stopping);
}
