import { createHash } from "node:crypto";
import { transaction, type Reader, type Store } from "./store";

const hashOf = (key: string): string => createHash("sha256").update(key).digest("base64url");

async function countOf({ client }: Reader, key: string, now: Date): Promise<number> {
  return (await client.rateCount.findFirst({ where: { key, endsAt: { gt: now } } }))?.count ?? 0;
}

/**
 * Counts one try under `name`, on every replica alike. False once `limit` tries have been admitted in the window, which
 * opens with the first of them. It runs a transaction of its own.
 */
export async function admit(store: Store, name: string, limit: number, windowMs: number): Promise<boolean> {
  const key = hashOf(name);
  // A flood is turned away by a read, and does not queue with the writes.
  if ((await countOf(store, key, new Date())) >= limit) return false;
  return transaction(store, async (tx) => {
    const { rateCount } = tx.client;
    const now = new Date();
    const count = await countOf(tx, key, now);
    if (count >= limit) return false;
    if (count > 0) {
      await rateCount.update({ where: { key }, data: { count: count + 1 } });
    } else {
      await rateCount.deleteMany({ where: { OR: [{ key }, { endsAt: { lte: now } }] } });
      await rateCount.create({ data: { key, count: 1, endsAt: new Date(now.getTime() + windowMs) } });
    }
    return true;
  });
}

/** How long the window under `name` stays open, rounded up. */
export async function secondsLeft({ client }: Reader, name: string): Promise<number> {
  const window = await client.rateCount.findFirst({ where: { key: hashOf(name) } });
  return Math.max(1, Math.ceil(((window?.endsAt.getTime() ?? 0) - Date.now()) / 1000));
}

/** Takes back one admitted try under each name, for limits that only count failures. */
export async function refund(store: Store, names: string[]): Promise<void> {
  const where = { key: { in: names.map(hashOf) }, count: { gt: 0 } };
  await transaction(store, ({ client }) => client.rateCount.updateMany({ where, data: { count: { decrement: 1 } } }));
}
