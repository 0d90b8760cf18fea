import type { ReceiverView } from "@/lib/wire/notifications";
import type { Reader } from "./store";

export async function receiverState(
  { client }: Reader,
  receiver: string,
): Promise<Pick<ReceiverView, "waiting" | "abandoned" | "lastAttempt">> {
  const count = (state: string): Promise<number> => client.outboxMessage.count({ where: { state, receiver } });
  const last = await client.outboxMessage.findFirst({
    where: { receiver, attemptedAt: { not: null } },
    orderBy: [{ attemptedAt: "desc" }, { number: "desc" }],
    select: { attemptedAt: true, error: true },
  });
  return {
    waiting: await count("waiting"),
    abandoned: await count("abandoned"),
    lastAttempt: last?.attemptedAt ? { at: last.attemptedAt.toISOString(), error: last.error ?? undefined } : undefined,
  };
}

export async function outboxBacklog({ client }: Reader): Promise<{ size: number; oldest: Date | null }> {
  const where = { state: { in: ["unrouted", "waiting"] } };
  const { _count, _min } = await client.outboxMessage.aggregate({ where, _count: true, _min: { createdAt: true } });
  return { size: _count, oldest: _min.createdAt };
}
