import type { Attempt } from "@/lib/plan/attempt";
import type { StepResult, StepState } from "@/lib/wire/changes";
import { announce, type ChangeRecord } from "./changes";
import { LeaseLost, type Lease } from "./queue";
import { openJson, sealJson } from "./sealed";
import type { Reader, Transaction } from "./store";

export type JournalEntry = { stepId: string; state: StepState; message?: string; attempt?: Attempt; uid?: string };
type Revision = Pick<ChangeRecord, "id" | "revision">;

function contextOf({ id, revision }: Revision, stepId: string): string {
  return `request of change ${id}, revision ${revision}, step ${stepId}`;
}

export async function readResults({ client }: Reader, { id, revision }: Revision): Promise<StepResult[]> {
  const where = { changeId: id, revision };
  const rows = await client.stepRun.findMany({
    where,
    omit: { sealedAttempt: true },
    orderBy: [{ at: "asc" }, { stepId: "asc" }],
  });
  return rows.map(({ stepId, state, message, at }) => ({
    stepId,
    // Only `writeJournal` writes this column.
    state: state as StepState,
    ...(message === null ? {} : { message }),
    at: at.toISOString(),
  }));
}

/** The requests that were stored and have no result, by step. */
export async function readOpenAttempts({ client, keys }: Reader, change: Revision): Promise<Map<string, Attempt>> {
  const where = { changeId: change.id, revision: change.revision, state: "sending" };
  return new Map(
    (await client.stepRun.findMany({ where })).map(({ stepId, sealedAttempt }) => [
      stepId,
      openJson<Attempt>(keys, contextOf(change, stepId), sealedAttempt ?? ""),
    ]),
  );
}

/** Throws unless the lease is still held. It precedes each batch of writes, so it does not load the change. */
export async function isCancelRequested({ client }: Transaction, { changeId, leaseId }: Lease): Promise<boolean> {
  const where = { id: changeId, leaseId, status: "running" };
  const held = await client.change.findFirst({ where, select: { cancelRequested: true } });
  if (!held) throw new LeaseLost();
  return held.cancelRequested;
}

/** Each entry takes the place of its step's earlier one. */
export async function writeJournal(tx: Transaction, change: ChangeRecord, entries: JournalEntry[]): Promise<void> {
  const run = { changeId: change.id, revision: change.revision };
  const data = entries.map(({ attempt, ...entry }) => ({
    ...run,
    ...entry,
    sealedAttempt: attempt && sealJson(tx.keys, contextOf(change, entry.stepId), attempt),
    at: new Date(),
  }));
  await tx.client.stepRun.deleteMany({ where: { ...run, stepId: { in: entries.map(({ stepId }) => stepId) } } });
  await tx.client.stepRun.createMany({ data });
  announce(tx, change);
}

/** The UID of each object that was written, by step. */
export async function readWrittenUids({ client }: Reader, { id, revision }: Revision): Promise<Map<string, string>> {
  const rows = await client.stepRun.findMany({
    where: { changeId: id, revision },
    select: { stepId: true, uid: true },
  });
  return new Map(rows.flatMap(({ stepId, uid }) => (uid === null ? [] : [[stepId, uid]])));
}

/** For a request that is known not to have landed. */
export async function forgetAttempt(
  { client }: Transaction,
  { id, revision }: Revision,
  stepId: string,
): Promise<void> {
  await client.stepRun.deleteMany({ where: { changeId: id, revision, stepId, state: "sending" } });
}
