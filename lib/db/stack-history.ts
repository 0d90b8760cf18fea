import { stackLock, type StackId } from "@/lib/intents/stack";
import { splitQualified } from "@/lib/plan/stages";
import type { ChangeRecord, RunKey } from "./changes";
import { stackColumns } from "./stacks";
import type { Reader, Transaction } from "./store";

/** None of the stack's revisions stands any longer, whatever an apply that stops halfway brings back. */
export async function markDeleted({ client }: Transaction, stackNumber: number, deletedById: string): Promise<void> {
  const where = { stackNumber, deletedAt: null };
  await client.stackRevision.updateMany({ where, data: { deletedAt: new Date(), deletedById } });
}

/** The revision that stood when a finished change began. Undefined if there was none, or the stack was deleted. */
export async function revisionBefore(
  reader: Reader,
  id: StackId,
  change: Pick<ChangeRecord, "id" | "finishedAt">,
): Promise<number | undefined> {
  const lte = change.finishedAt ?? new Date();
  const stack = stackColumns(id);
  const revision = await reader.client.stackRevision.findFirst({
    where: { stack, changeId: { not: change.id }, createdAt: { lte } },
    orderBy: { number: "desc" },
    select: { number: true, deletedAt: true, deletedById: true },
  });
  const wasDeleted = revision?.deletedAt && revision.deletedAt <= lte && revision.deletedById !== change.id;
  return wasDeleted ? undefined : revision?.number;
}

/** The runs of single requests that may have set a count in the cluster since that time, by step, newest first. */
export async function scalingsSince({ client }: Reader, cluster: string, time: Date): Promise<Map<string, RunKey[]>> {
  const rows = await client.journalEntry.findMany({
    where: { at: { gte: time }, state: "written", cluster, change: { type: { in: ["scale", "edit", "sequence"] } } },
    orderBy: { at: "desc" },
    select: { taskId: true, stepId: true, changeId: true, runNumber: true },
  });
  const runs = new Map<string, RunKey[]>();
  for (const { taskId, stepId, changeId, runNumber } of rows)
    if (stepId !== null)
      runs.set(stepId, [...(runs.get(stepId) ?? []), { id: changeId, runNumber, part: splitQualified(taskId).part }]);
  return runs;
}

/** The UIDs that the stack's changes had written at these steps by that time. */
export async function uidsWrittenBy(
  { client }: Reader,
  id: StackId,
  steps: string[],
  time: Date,
): Promise<Set<string>> {
  const { cluster } = id;
  const change = { targets: { some: { cluster, key: stackLock(id) } } };
  const rows = await client.journalEntry.findMany({
    where: { stepId: { in: steps }, at: { lte: time }, cluster, change },
    select: { uid: true },
  });
  return new Set(rows.flatMap(({ uid }) => uid ?? []));
}
