/**
 * The checks that run on every stack, of its drift and of its health: when they are due, what they found, and the news
 * of it. New drift and a turn to degraded are audited and notified. The stack remembers what has been told, and that is
 * read and written in the transaction that stores a check, so no repeated check and no second replica tells it again.
 */
import { stackLock, type StackId } from "@/lib/intents/stack";
import { printFieldPath } from "@/lib/kube/field-path";
import { describeTarget, targetKey } from "@/lib/kube/target";
import type { StackEventType, StackNews } from "@/lib/wire/notifications";
import type { Drift, DriftedObject, StackHealth } from "@/lib/wire/stacks";
import { appendAudit } from "./audit";
import { readDocument } from "./documents";
import { enqueue } from "./outbox";
import { checkTakenMs } from "./queue";
import { openJson, sealJson } from "./packed";
import { findStack, stackColumns, type StackRecord, type StoredHealth } from "./stacks";
import { transaction, type Reader, type Store, type Transaction } from "./store";

/** The column that says when a stack's next check of that kind is due. */
type Due = "driftDueAt" | "healthDueAt";

export async function dueStacks({ client }: Reader, due: Due, now: Date): Promise<StackId[]> {
  const rows = await client.stack.findMany({
    where: { deleted: false, [due]: { lte: now } },
    orderBy: { [due]: "asc" },
    select: { cluster: true, namespace: true, name: true },
  });
  return rows.map(({ cluster, namespace, name }) => ({ cluster, namespace, stack: name }));
}

/** True for only one of the replicas that found the check due. */
export async function takeStackCheck({ client }: Reader, due: Due, id: StackId): Promise<boolean> {
  const where = { ...stackColumns(id), deleted: false, [due]: { lte: new Date() } };
  return (await client.stack.updateMany({ where, data: { [due]: new Date(Date.now() + checkTakenMs) } })).count === 1;
}

/**
 * Whether a check of the stack as it was read may be stored. Not if a change ran on it meanwhile, or runs now: its writes
 * would look like drift, or like missing objects. Nor if a check that began later has been stored.
 */
async function isUnchanged(
  tx: Transaction,
  stack: StackRecord,
  checkedAt: string,
  lastCheckOf: (stack: StackRecord) => string | undefined,
): Promise<boolean> {
  const running = {
    cluster: stack.id.cluster,
    key: stackLock(stack.id),
    change: { status: "running", betweenStages: false },
  };
  if ((await tx.client.changeTarget.count({ where: running })) > 0) return false;
  const now = await findStack(tx, stack.id);
  if (now?.revision !== stack.revision || now.lastChange.id !== stack.lastChange.id) return false;
  // Replicas' clocks differ, so times are compared only for checks that overlapped.
  const last = lastCheckOf(now);
  return last === undefined || last === lastCheckOf(stack) || last <= checkedAt;
}

function contextOf({ number }: StackRecord): string {
  return `drift of stack ${number}`;
}

export async function readDrift({ client, keys }: Reader, stack: StackRecord): Promise<Drift | undefined> {
  const row = await client.stack.findUnique({ where: { number: stack.number }, select: { sealedDrift: true } });
  return row?.sealedDrift ? openJson<Drift>(keys, contextOf(stack), row.sealedDrift) : undefined;
}

export async function saveDrift(store: Store, stack: StackRecord, drift: Drift): Promise<void> {
  const { objects, ...summary } = drift;
  const data = { driftSummary: JSON.stringify(summary), sealedDrift: sealJson(store.keys, contextOf(stack), drift) };
  const putRight = await marksPutRight(store, stack);
  return transaction(store, async (tx) => {
    if (!(await isUnchanged(tx, stack, drift.checkedAt, (one) => one.drift?.checkedAt))) return;
    const told = JSON.stringify(await tellOfDrift(tx, stack, drift, putRight));
    await tx.client.stack.updateMany({ where: { number: stack.number }, data: { ...data, told } });
  });
}

export async function postponeDriftCheck({ client }: Reader, { number }: StackRecord, driftDueAt: Date): Promise<void> {
  await client.stack.updateMany({ where: { number, deleted: false }, data: { driftDueAt } });
}

export function saveStackHealth(
  store: Store,
  stack: StackRecord,
  health: StoredHealth,
  { dueAt, ...keys }: { dueAt: Date; degraded: string[]; unsettled: Set<string> },
): Promise<void> {
  return transaction(store, async (tx) => {
    if (!(await isUnchanged(tx, stack, health.shown.healthCheckedAt, (one) => one.health?.shown.healthCheckedAt)))
      return;
    const told = await tellOfHealth(tx, stack, health.shown, keys);
    const data = { health: JSON.stringify(health), healthDueAt: dueAt, told: JSON.stringify(told) };
    await tx.client.stack.updateMany({ where: { number: stack.number }, data });
  });
}

type Told = {
  /** A mark for each drifted field and missing object that has not been seen put right. */
  drift?: string[];
  /** The stack's last change when `drift` was written. */
  changeId?: string;
  /** The keys of the objects that have been degraded, and have not been seen well since. */
  degraded?: string[];
};

const mostNamed = { objects: 5, fields: 3 };

async function readTold({ client }: Reader, { number }: StackRecord): Promise<Told> {
  const row = await client.stack.findUnique({ where: { number }, select: { told: true } });
  return JSON.parse(row?.told ?? "{}");
}

async function tell(tx: Transaction, stack: StackRecord, type: StackEventType, detail: string): Promise<void> {
  const { id, revision, places } = stack;
  const news: StackNews = { stack: { ...id, revision }, actor: null, detail };
  await appendAudit(tx, { action: type, actor: null, details: { summary: detail, stack: id, revision, places } });
  await enqueue(tx, { type, places, news });
}

function listed(texts: string[], most: number, separator: string): string {
  return [...texts.slice(0, most), ...(texts.length > most ? [`and ${texts.length - most} more`] : [])].join(separator);
}

/** It names fields and never their values: one outside a Secret can be a password too. */
function describeDrift({ target, missing, fields }: DriftedObject): string {
  const paths = fields.map(({ path }) => path);
  return `${describeTarget(target)} ${missing ? "is missing" : `differs in ${listed(paths, mostNamed.fields, ", ")}`}`;
}

const markOf = (key: string, path = ""): string => `${key} ${path}`;

/**
 * A restore and the same drift again can both fall between two checks. This reads a whole plan, and so precedes the
 * transaction.
 */
async function marksPutRight(reader: Reader, stack: StackRecord): Promise<Set<string>> {
  const { lastChange } = stack;
  const told = await readTold(reader, stack);
  if (!told.drift?.length || told.changeId === lastChange.id || lastChange.status !== "succeeded") return new Set();
  const { steps } = await readDocument(reader, lastChange, "plan");
  return new Set(
    steps
      .filter(({ cluster }) => cluster === stack.id.cluster)
      .flatMap(({ target, effect, fields }) => [
        ...(effect === "create" ? [markOf(targetKey(target))] : []),
        ...fields.map(({ at }) => markOf(targetKey(target), printFieldPath(at))),
      ]),
  );
}

async function tellOfDrift(
  tx: Transaction,
  stack: StackRecord,
  { objects, error }: Drift,
  putRight: Set<string>,
): Promise<Told> {
  const told = await readTold(tx, stack);
  const changeId = stack.lastChange.id;
  const known = new Set(told.drift?.filter((mark) => told.changeId === changeId || !putRight.has(mark)));
  const fresh = objects.flatMap((object) => {
    const key = targetKey(object.target);
    const fields = object.fields.filter(({ path }) => !known.has(markOf(key, path)));
    return fields.length > 0 || (object.missing && !known.has(markOf(key))) ? [{ ...object, fields }] : [];
  });
  const seen = objects.flatMap(({ target, missing, fields }) =>
    missing ? [markOf(targetKey(target))] : fields.map(({ path }) => markOf(targetKey(target), path)),
  );
  if (fresh.length > 0)
    await tell(tx, stack, "stack.drifted", `${listed(fresh.map(describeDrift), mostNamed.objects, "; ")}.`);
  // A check that could not see everything has not seen anything put right.
  return { ...told, changeId, drift: [...new Set([...seen, ...(error ? known : [])])] };
}

/**
 * `unsettled` has the keys of the objects that are progressing, or could not be read. Neither is a recovery: a crash loop
 * goes in and out of `degraded`.
 */
async function tellOfHealth(
  tx: Transaction,
  stack: StackRecord,
  { healthDetail = "" }: StackHealth,
  { degraded, unsettled }: { degraded: string[]; unsettled: Set<string> },
): Promise<Told> {
  const told = await readTold(tx, stack);
  const earlier = told.degraded ?? [];
  if (degraded.length > 0 && earlier.length === 0) await tell(tx, stack, "stack.degraded", healthDetail);
  return { ...told, degraded: [...new Set([...degraded, ...earlier.filter((key) => unsettled.has(key))])] };
}
