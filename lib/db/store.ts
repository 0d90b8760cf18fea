import { EventEmitter } from "node:events";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Keys } from "@/lib/runtime/keys";
import type { Log } from "@/lib/runtime/log";
import type { Place } from "@/lib/workflow/grants";
import { PrismaClient, type Prisma } from "./generated/client";
import { migrate } from "./migrate";
import { SingleConnectionSqlite } from "./sqlite";

export type ChangeNotice = { id: string; places: Place[] };

export type Store = {
  client: PrismaClient;
  keys: Keys;
  log: Log;
  /** Tells of each change that was stored, once its transaction has committed. */
  notices: EventEmitter<{ change: [ChangeNotice] }>;
};

/** The store, or a transaction on it. */
export type Reader = { client: Prisma.TransactionClient; keys: Keys };
export type Transaction = Reader & { afterCommit(action: (store: Store) => void): void };

export function databaseFile(dataDir: string): string {
  return join(dataDir, "countersign.db");
}

export async function openStore(dataDir: string, keys: Keys, log: Log): Promise<Store> {
  const url = pathToFileURL(databaseFile(dataDir)).href;
  await migrate(url, join(process.cwd(), "prisma/migrations/sqlite"));
  const client = new PrismaClient({
    adapter: new SingleConnectionSqlite({ url }),
    transactionOptions: { maxWait: 30_000, timeout: 30_000 },
  });
  const store: Store = { client, keys, log, notices: new EventEmitter() };
  store.notices.setMaxListeners(0);
  await requireSameKey(store).catch(async (error: unknown) => {
    await closeStore(store);
    throw error;
  });
  return store;
}

export async function closeStore(store: Store): Promise<void> {
  await store.client.$disconnect();
}

export async function pingStore(store: Store): Promise<void> {
  await store.client.fact.count();
}

/** The database failed, as opposed to what was asked of it being wrong. */
export function isStorageError(error: unknown): boolean {
  return error instanceof Error && /^(PrismaClient|DriverAdapter|Libsql)/.test(error.name);
}

/** Under another key nothing stored would open, and new audit entries would break the chain. */
async function requireSameKey({ client, keys }: Store): Promise<void> {
  const check = { name: "key-check", value: keys.sign("audit", "key-check") };
  const stored = await client.fact.upsert({ where: { name: check.name }, create: check, update: {} });
  if (stored.value !== check.value) {
    throw new Error("The database was written with another key. Restore COUNTERSIGN_SECRET or the file secret.key.");
  }
}

/** An open transaction blocks every other query, so `work` must not wait for a cluster or use the store itself. */
export async function transaction<Result>(store: Store, work: (tx: Transaction) => Promise<Result>): Promise<Result> {
  const actions: ((store: Store) => void)[] = [];
  const result = await store.client.$transaction((client) =>
    work({ client, keys: store.keys, afterCommit: (action) => actions.push(action) }),
  );
  for (const action of actions) action(store);
  return result;
}
