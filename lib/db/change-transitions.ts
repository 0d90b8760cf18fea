import { Problem } from "@/lib/plan/problem";
import { metrics } from "@/lib/runtime/metrics";
import { openStatuses, type BreakGlass } from "@/lib/workflow/change";
import type { SignIn } from "@/lib/workflow/person";
import type { Standing } from "@/lib/workflow/terms";
import { appendAudit, type AuditEvent } from "./audit";
import { tellOfTransition } from "./change-news";
import { loadChange, type ChangeRecord } from "./changes";
import type { Change } from "./generated/client";
import type { Transaction } from "./store";

export type ChangeUpdate = Partial<
  Omit<Change, "id" | "number" | "version" | "status" | "health" | "terms" | "breakGlass" | "ties" | "amendments"> &
    Pick<ChangeRecord, "status" | "health" | "terms" | "ties" | "amendments"> & { breakGlass: BreakGlass }
>;

export async function addApproval(
  tx: Transaction,
  change: ChangeRecord,
  { id: approverId, ...standing }: Standing,
  signIn?: SignIn,
): Promise<void> {
  const { id: changeId, runNumber, digest } = change;
  await tx.client.approval.create({
    data: {
      changeId,
      runNumber,
      digest,
      approverId,
      standing: JSON.stringify(standing),
      signIn: JSON.stringify(signIn),
      at: new Date(),
    },
  });
}

/** The only way to change a change's state: conditional on the version read, with its audit entry and notification. */
export async function saveTransition(
  tx: Transaction,
  change: ChangeRecord,
  { terms, breakGlass, ties, amendments, ...update }: ChangeUpdate,
  event: Omit<AuditEvent, "changeId">,
): Promise<ChangeRecord> {
  const now = new Date();
  const ends = openStatuses.includes(change.status) && !openStatuses.includes(update.status ?? change.status);
  const { count } = await tx.client.change.updateMany({
    where: { id: change.id, version: change.version },
    data: {
      finishedAt: ends ? now : undefined,
      ...update,
      terms: JSON.stringify(terms),
      breakGlass: JSON.stringify(breakGlass),
      amendments: JSON.stringify(amendments),
      ties: JSON.stringify(ties),
      version: change.version + 1,
      updatedAt: now,
    },
  });
  if (count === 0) throw new Problem("wrong-state", "Someone else acted on this change just now. Look at it again.");
  const seq = await appendAudit(tx, { ...event, changeId: change.id });
  const saved = await loadChange(tx, change.id);
  await tellOfTransition(tx, change, saved, { ...event, seq });
  if (change.status === "running" && saved.status !== "running")
    tx.afterCommit(() => metrics().runs.inc({ status: saved.status }));
  tx.announce(saved);
  return saved;
}
