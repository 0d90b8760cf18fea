/**
 * The database is the queue, and a lease is the right to run one change.
 *
 * A worker claims a change that is due, in a transaction that gives it a new lease id and an end. It renews the lease
 * while the run lasts. If the worker dies or stalls, the lease lapses, and any worker may claim the change again, with
 * another id. Whatever a run stores, it stores only if the change still has its id, so a worker that wakes up late can
 * no longer touch the journal, and so sends nothing new. Leases are timed by the database's clock, since those of two
 * replicas can differ by more than one lasts.
 *
 * Changes with a target in common run one after another: none is claimed while such another is running.
 */
import { newId } from "@/lib/runtime/ids";
import { markTold } from "./change-news";
import { saveTransition, type ChangeUpdate } from "./change-transitions";
import { loadChange, type ChangeRecord } from "./changes";
import { Prisma } from "./generated/client";
import { transaction, type Reader, type Store, type Transaction } from "./store";

export type Lease = { changeId: string; leaseId: string };

/** `crashes` is how many workers in a row the change has lost without getting any further. */
export type Claim = Lease & { crashes: number };

export class LeaseLost extends Error {
  override readonly name = "LeaseLost";
}

type Queued = { id: string; cluster: string };
type Claimable = Queued & { hasBegun: boolean; crashes: number };

/** A worker that is alive hands its lease back. So one that has lapsed with its holder's id still on it is a crash. */
function crashesOf({ crashes, leaseId, status }: { crashes: number; leaseId: string | null; status: string }): number {
  return status === "running" ? crashes + Number(leaseId !== null) : 0;
}

/** Changes that are due, and those whose worker has gone, longest waiting first. */
export async function claimable({ client, database }: Reader, now: Date): Promise<Claimable[]> {
  const rows = await client.change.findMany({
    where: {
      OR: [
        { status: "approved", dueAt: { lte: now } },
        { status: "running", leaseUntil: { lte: await database.now(client) } },
      ],
    },
    orderBy: [{ dueAt: "asc" }, { number: "asc" }],
    select: { id: true, cluster: true, status: true, crashes: true, leaseId: true },
  });
  return rows.map((row) => ({
    id: row.id,
    cluster: row.cluster,
    hasBegun: row.status === "running",
    crashes: crashesOf(row),
  }));
}

/** The approved changes that have to wait, because a running one has a target of theirs. With `only`, it asks of that one. */
export async function behindRunning({ client }: Reader, only?: string): Promise<Set<string>> {
  // CROSS JOIN keeps SQLite to this order, in which every step follows an index and none reads the history.
  const rows = await client.$queryRaw<{ id: string }[]>`
    SELECT DISTINCT waiting."id"
    FROM "Change" waiting CROSS JOIN "ChangeTarget" wanted
    WHERE waiting."status" = 'approved' AND wanted."changeId" = waiting."id" AND (wanted."cluster", wanted."key") IN (
      SELECT held."cluster", held."key"
      FROM "Change" running CROSS JOIN "ChangeTarget" held
      WHERE running."status" = 'running' AND held."changeId" = running."id")
    ${only === undefined ? Prisma.empty : Prisma.sql`AND waiting."id" = ${only}`}`;
  return new Set(rows.map(({ id }) => id));
}

/** The changes that are due, and have a target of this one's. */
export function queuedBehind(
  { client }: Reader,
  { id }: Pick<Queued, "id">,
): Promise<{ id: string; number: number }[]> {
  const now = new Date();
  return client.$queryRaw`
    SELECT waiting."id", waiting."number" FROM "Change" waiting
    WHERE waiting."status" = 'approved' AND waiting."dueAt" <= ${now} AND waiting."expiresAt" > ${now} AND EXISTS (
      SELECT 1 FROM "ChangeTarget" wanted CROSS JOIN "ChangeTarget" held
      WHERE wanted."changeId" = waiting."id" AND held."changeId" = ${id}
        AND held."cluster" = wanted."cluster" AND held."key" = wanted."key")
    ORDER BY waiting."number"`;
}

export function claim(store: Store, changeId: string, leaseMs: number): Promise<Claim | undefined> {
  return transaction(store, async (tx) => {
    const change = await loadChange(tx, changeId);
    const [now, sharedNow] = [new Date(), await tx.database.now(tx.client)];
    const abandoned = change.status === "running" && change.leaseUntil !== null && change.leaseUntil <= sharedNow;
    const due = change.status === "approved" && change.dueAt !== null && change.dueAt <= now && now < change.expiresAt;
    if (!abandoned && (!due || (await behindRunning(tx, changeId)).size > 0)) return undefined;

    const lease = { leaseId: newId(), leaseUntil: new Date(sharedNow.getTime() + leaseMs) };
    const action = abandoned ? "change.resumed" : "change.started";
    const crashes = crashesOf(change);
    const phase = abandoned ? change.phase : null;
    const update = { status: "running", statusDetail: null, phase, crashes, ...lease } as const;
    await saveTransition(tx, change, update, { action, actor: null });
    return { changeId, leaseId: lease.leaseId, crashes };
  });
}

function heldUnder({ changeId, leaseId }: Lease): Prisma.ChangeWhereInput {
  return { id: changeId, leaseId, status: "running" };
}

/** False if the lease has gone to another worker. */
export async function extendLease({ client, database }: Reader, lease: Lease, leaseMs: number): Promise<boolean> {
  const leaseUntil = new Date((await database.now(client)).getTime() + leaseMs);
  return (await client.change.updateMany({ where: heldUnder(lease), data: { leaseUntil } })).count === 1;
}

/** At a shutdown. Another worker may take the change at once. */
export async function handBack({ client, database }: Reader, lease: Lease): Promise<void> {
  const data = { leaseId: null, leaseUntil: await database.now(client) };
  await client.change.updateMany({ where: heldUnder(lease), data });
}

/**
 * After an outage of the database. The lease lapses at its time, which spaces the tries out. If another worker was
 * quicker, and has counted a crash, that is taken back.
 */
export async function excuseLapse({ client }: Reader, { changeId: id, leaseId }: Lease): Promise<void> {
  const { count } = await client.change.updateMany({ where: { id, leaseId }, data: { leaseId: null } });
  if (count === 0)
    await client.change.updateMany({ where: { id, crashes: { gt: 0 } }, data: { crashes: { decrement: 1 } } });
}

/** Throws unless the lease is still held. It precedes each batch of writes, so it does not load the change. */
export async function isCancelRequested({ client }: Reader, lease: Lease): Promise<boolean> {
  const held = await client.change.findFirst({ where: heldUnder(lease), select: { cancelRequested: true } });
  if (!held) throw new LeaseLost();
  return held.cancelRequested;
}

/** Fails a running change without opening anything that is stored about it. */
export async function abandon(tx: Transaction, change: ChangeRecord, summary: string): Promise<void> {
  await tx.client.journalEntry.updateMany({
    where: { changeId: change.id, state: "sending" },
    data: { state: "unknown" },
  });
  await saveTransition(
    tx,
    change,
    { status: "failed", statusDetail: summary, leaseId: null, leaseUntil: null },
    { action: "change.failed", actor: null, details: { summary } },
  );
}

/** Runs `work` only while the lease is still ours, so that a worker that was paused cannot undo its successor. */
export function underLease<Result>(
  store: Store,
  lease: Lease,
  work: (tx: Transaction, change: ChangeRecord) => Promise<Result>,
): Promise<Result> {
  return transaction(store, async (tx) => {
    const change = await loadChange(tx, lease.changeId);
    if (change.leaseId !== lease.leaseId || change.status !== "running") throw new LeaseLost();
    return work(tx, change);
  });
}

export async function overdue({ client }: Reader, now: Date): Promise<string[]> {
  const where = { status: { in: ["pending", "approved"] }, expiresAt: { lte: now } };
  return (await client.change.findMany({ where, select: { id: true } })).map(({ id }) => id);
}

/** The columns that say when a finished change is next looked after. */
type Check = "healthCheckAt" | "revertDueAt";

export function dueForCheck({ client }: Reader, check: Check, now: Date): Promise<Queued[]> {
  const where = { [check]: { lte: now } };
  return client.change.findMany({ where, orderBy: { [check]: "asc" }, select: { id: true, cluster: true } });
}

/** For a change that has just failed or degraded. Its way back is taken once. */
export async function wayBackDue(tx: Transaction, change: ChangeRecord): Promise<Pick<ChangeUpdate, "revertDueAt">> {
  const isDue = change.onFailure === "revert" && (await markTold(tx, change.id, `run ${change.runNumber}, way back`));
  return isDue ? { revertDueAt: new Date() } : {};
}

/** How long other replicas leave a check to the one that took it. The check itself sets the time of the next. */
export const checkTakenMs = 15_000;

/** True for only one of the replicas that found the check due. */
export async function takeCheck({ client }: Reader, check: Check, id: string): Promise<boolean> {
  const where = { id, [check]: { lte: new Date() } };
  const data = { [check]: new Date(Date.now() + checkTakenMs) };
  return (await client.change.updateMany({ where, data })).count === 1;
}

/** Progress that is no change of state, and so has no audit entry. */
export async function saveProgress(
  tx: Transaction,
  change: ChangeRecord,
  data: Pick<ChangeUpdate, "statusDetail" | "phase" | "betweenStages" | "crashes" | "healthDetail" | "healthCheckAt">,
): Promise<void> {
  await tx.client.change.updateMany({ where: { id: change.id }, data });
  const { statusDetail = change.statusDetail, healthDetail = change.healthDetail } = data;
  if (statusDetail !== change.statusDetail || healthDetail !== change.healthDetail) tx.announce(change);
}
