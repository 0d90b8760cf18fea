import type { Reader } from "./store";

type Tallies = { byStatus: Map<string, number>; pendingSince: Date | null; dueSince: Date | null };

export async function changeTallies({ client }: Reader): Promise<Tallies> {
  const groups = await client.change.groupBy({ by: "status", _count: true });
  const due = await client.change.aggregate({ where: { status: "approved" }, _min: { dueAt: true } });
  // A replan starts the wait for review again.
  const plans = await client.auditEntry.groupBy({
    by: "changeId",
    where: { action: { in: ["change.requested", "change.replanned"] }, change: { status: "pending" } },
    _max: { at: true },
    orderBy: { _max: { at: "asc" } },
    take: 1,
  });
  return {
    byStatus: new Map(groups.map(({ status, _count }) => [status, _count])),
    pendingSince: plans[0]?._max.at ?? null,
    dueSince: due._min.dueAt,
  };
}
