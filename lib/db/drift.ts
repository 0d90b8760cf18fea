import { stackLock, type StackId } from "@/lib/intents/stack";
import type { Drift } from "@/lib/wire/stacks";
import { checkTakenMs } from "./queue";
import { openJson, sealJson } from "./sealed";
import { stackColumns, type StackRecord } from "./stacks";
import type { Reader } from "./store";

function contextOf({ number }: StackRecord): string {
  return `drift of stack ${number}`;
}

export async function readDrift({ client, keys }: Reader, stack: StackRecord): Promise<Drift | undefined> {
  const row = await client.stack.findUnique({ where: { number: stack.number }, select: { sealedDrift: true } });
  return row?.sealedDrift ? openJson<Drift>(keys, contextOf(stack), row.sealedDrift) : undefined;
}

/** Stores nothing if a change ran on the stack meanwhile, or runs now: its writes would look like drift. */
export async function saveDrift({ client, keys }: Reader, stack: StackRecord, drift: Drift): Promise<void> {
  const running = { key: stackLock(stack.id), change: { status: "running", cluster: stack.id.cluster } };
  if ((await client.changeTarget.count({ where: running })) > 0) return;
  const { objects, ...summary } = drift;
  await client.stack.updateMany({
    where: { number: stack.number, revision: stack.revision, lastChangeId: stack.lastChange.id },
    data: { driftSummary: JSON.stringify(summary), sealedDrift: sealJson(keys, contextOf(stack), drift) },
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
