/**
 * A change is a request and its discussion, and each attempt at it is a run. A run's plan, staleness, approvals and
 * journal are stored under its number, and stay. How the current run stands is in its change's row, where the lists and
 * the queue look. A replan or an amendment copies that to a row of EarlierRun, which never changes again.
 */
import type { BreakGlass, Health, Status } from "@/lib/workflow/change";
import { approvalOf, changeRelations, type ChangeRecord } from "./changes";
import type { EarlierRun } from "./generated/client";
import type { Reader, Transaction } from "./store";

export type RunRecord = Omit<EarlierRun, "status" | "health" | "breakGlass" | "replacedAt" | "reason"> & {
  reason: string;
  status: Status;
  health: Health | null;
  breakGlass: BreakGlass | null;
  plannedAt: Date;
  approvals: ChangeRecord["approvals"];
};

function currentRun(change: ChangeRecord): Omit<RunRecord, "plannedAt"> {
  const { id, runNumber, digest, status, statusDetail, health, healthDetail, finishedAt, terms, approvals } = change;
  return {
    changeId: id,
    number: runNumber,
    digest,
    reason: change.reason,
    status,
    statusDetail,
    health,
    healthDetail,
    finishedAt,
    approvals,
    automatic: terms.automatic ?? false,
    // The change remembers the last break-glass of any of its runs.
    breakGlass: terms.glassBrokenBy === undefined ? null : change.breakGlass,
  };
}

export async function keepRun({ client }: Transaction, change: ChangeRecord, isAmended: boolean): Promise<void> {
  const { approvals, breakGlass, reason, ...run } = currentRun(change);
  const data = {
    ...run,
    reason: isAmended ? reason : null,
    breakGlass: breakGlass && JSON.stringify(breakGlass),
    replacedAt: new Date(),
  };
  await client.earlierRun.create({ data, select: { number: true } });
}

/** Oldest first. The last is the one that `change` is at, even if it has been planned again since it was read. */
export async function listRuns({ client }: Reader, change: ChangeRecord): Promise<RunRecord[]> {
  if (change.runNumber === 1) return [{ ...currentRun(change), plannedAt: change.createdAt }];
  const changeId = change.id;
  const where = { changeId, number: { lt: change.runNumber } };
  const rows = await client.earlierRun.findMany({ where, orderBy: { number: "asc" } });
  const approvals = await client.approval.findMany({ where: { changeId }, ...changeRelations.approvals });
  const earlier = rows.map((row, i) => ({
    ...row,
    reason: rows.slice(i).find(({ reason }) => reason !== null)?.reason ?? change.reason,
    // The database has no enums, and only this folder writes these columns.
    status: row.status as Status,
    health: row.health as Health | null,
    breakGlass: JSON.parse(row.breakGlass ?? "null"),
    approvals: approvals.filter(({ runNumber }) => runNumber === row.number).map(approvalOf),
  }));
  return [...earlier, currentRun(change)].map((run, i) => ({
    ...run,
    plannedAt: rows[i - 1]?.replacedAt ?? change.createdAt,
  }));
}

/** Whether any run has written to a cluster, or may have. */
export async function hasWritten({ client }: Reader, changeId: string): Promise<boolean> {
  const where = { changeId, stepId: { not: null }, state: { notIn: ["failed", "in-place", "skipped"] } };
  if ((await client.journalEntry.count({ where })) > 0) return true;
  return (await client.stack.count({ where: { lastChangeId: changeId } })) > 0;
}
