import type { StackId } from "@/lib/intents/stack";
import type { Drift } from "@/lib/wire/stacks";
import { checkTakenMs } from "./queue";
import { openJson, sealJson } from "./sealed";
import { marksPutRight, tellOfDrift } from "./stack-news";
import { isUnchanged, stackColumns, type StackRecord } from "./stacks";
import { transaction, type Reader, type Store } from "./store";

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
    await tx.client.stack.updateMany({ where: { number: stack.number }, data });
    await tellOfDrift(tx, stack, drift, putRight);
  });
}

export async function dueForDriftCheck({ client }: Reader, now: Date): Promise<StackId[]> {
  const select = { cluster: true, namespace: true, name: true };
  const rows = await client.stack.findMany({
    where: { driftDueAt: { lte: now } },
    orderBy: { driftDueAt: "asc" },
    select,
  });
  return rows.map(({ cluster, namespace, name }) => ({ cluster, namespace, stack: name }));
}

/** True for only one of the replicas that found the check due. */
export async function takeDriftCheck({ client }: Reader, id: StackId): Promise<boolean> {
  const where = { ...stackColumns(id), driftDueAt: { lte: new Date() } };
  const data = { driftDueAt: new Date(Date.now() + checkTakenMs) };
  return (await client.stack.updateMany({ where, data })).count === 1;
}

export async function postponeDriftCheck({ client }: Reader, { number }: StackRecord, driftDueAt: Date): Promise<void> {
  await client.stack.updateMany({ where: { number, deleted: false }, data: { driftDueAt } });
}
