import { transactionOptions, type Database, type Opening } from "@/lib/db/database";
import type { PrismaClient } from "@/lib/db/generated/client";
import { PrismaClient as PostgresClient } from "@/lib/db/generated/postgresql/client";
import { placeOfRow } from "@/lib/db/places";
import type { Store } from "@/lib/db/store";
import { newId } from "@/lib/runtime/ids";
import { OneWriterPostgres } from "./adapter";
import { channel, listen } from "./listen";
import { checkPostgres, indexPostgresText, migratePostgres } from "./migrate";

export async function openPostgres(
  url: string,
  { migrations, asItIs, keyCheck }: Opening,
  { log, notices }: Pick<Store, "log" | "notices">,
): Promise<Database> {
  await (asItIs ? checkPostgres(url, migrations) : migratePostgres(url, migrations, keyCheck));
  if (!asItIs) await indexPostgresText(url, log);
  // Both clients are generated from one schema, and their types differ only in isolation levels.
  const client = new PostgresClient({
    adapter: new OneWriterPostgres(url),
    transactionOptions,
  }) as unknown as PrismaClient;
  const replica = newId();
  const missed = (): void => void notices.emit("missed");
  let closed = false;

  // A notification holds at most 8000 bytes and a change can have any number of places, so they are looked up.
  function heard(payload: string): void {
    const [sender, id] = payload.split(" ");
    if (closed || sender === replica || id === undefined) return;
    client.change
      .findUnique({ where: { id }, select: { places: true, requests: true } })
      .then((row) => {
        const requests = row?.requests ? JSON.parse(row.requests) : undefined;
        if (row) notices.emit("change", { id, places: row.places.map(placeOfRow), requests });
      })
      .catch(missed);
  }

  const stopListening = asItIs ? undefined : await listen(url, log, { heard, missed });
  return {
    provider: "postgresql",
    client,
    async now(reader) {
      const [{ ms }] = await reader.$queryRaw<
        [{ ms: number }]
      >`SELECT date_part('epoch', clock_timestamp()) * 1000 AS ms`;
      return new Date(ms);
    },
    async tellReplicas(tx, changeId) {
      await tx.$executeRaw`SELECT pg_notify(${channel}, ${`${replica} ${changeId}`})`;
    },
    async close() {
      closed = true;
      await stopListening?.();
      await client.$disconnect();
    },
  };
}
