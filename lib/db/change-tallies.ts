import type { Reader } from "./store";

type Tallies = { byStatus: Map<string, number>; pendingSince: Date | null; dueSince: Date | null };

export async function changeTallies({ client }: Reader): Promise<Tallies> {
  const groups = await client.change.groupBy({ by: "status", _count: true });
  const due = await client.change.aggregate({ where: { status: "approved" }, _min: { dueAt: true } });
  // A replan starts the wait for review again. Through Prisma's filters, SQLite would read the entry of every request.
  const [oldest] = await client.$queryRaw<{ seq: number | bigint | null }[]>`
    SELECT MIN((
      SELECT MAX(seq) FROM "AuditEntry"
      WHERE "changeId" = "Change".id AND action IN ('change.requested', 'change.replanned')
    )) AS seq FROM "Change" WHERE status = 'pending'`;
  const plan = await client.auditEntry.findUnique({ where: { seq: Number(oldest?.seq ?? 0) }, select: { at: true } });
  return {
    byStatus: new Map(groups.map(({ status, _count }) => [status, _count])),
    pendingSince: plan?.at ?? null,
    dueSince: due._min.dueAt,
  };
}
