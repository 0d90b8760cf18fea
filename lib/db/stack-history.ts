import { stackLock, type StackId } from "@/lib/intents/stack";
import type { ChangeRecord } from "./changes";
import { stackColumns } from "./stacks";
import type { Reader } from "./store";

/** The revision that stood when a finished change began. Undefined if there was none, or the stack was deleted. */
export async function revisionBefore(
  { client }: Reader,
  id: StackId,
  change: ChangeRecord,
): Promise<number | undefined> {
  const lte = change.finishedAt ?? change.updatedAt;
  const stack = stackColumns(id);
  const revision = await client.stackRevision.findFirst({
    where: { stack, changeId: { not: change.id }, createdAt: { lte } },
    orderBy: { number: "desc" },
    select: { number: true, createdAt: true },
  });
  if (!revision) return undefined;
  const deletions = await client.change.count({
    where: {
      ...{ id: { not: change.id }, cluster: id.cluster, type: "stack-delete", status: "succeeded" },
      targets: { some: { key: stackLock(id) } },
      finishedAt: { gt: revision.createdAt, lte },
    },
  });
  return deletions > 0 ? undefined : revision.number;
}
