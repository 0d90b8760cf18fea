import { EventEmitter } from "node:events";
import type { Prisma, PrismaClient } from "@/lib/db/generated/client";
import type { Place } from "@/lib/kube/target";
import type { Request } from "@/lib/plan/stages";
import type { Keys } from "@/lib/runtime/keys";
import type { Log } from "@/lib/runtime/log";
import type { Database } from "./database";
import { DatabaseOutage, isDatabaseOutage, type Outages } from "./outages";

export type ChangeNotice = { id: string; places: Place[]; requests?: Request[] };

/** The store, or a transaction on it. */
export type Reader = { client: Prisma.TransactionClient; keys: Keys; database: Database };

export type Store = Reader & {
  client: PrismaClient;
  log: Log;
  /** How many migrations this release has. */
  migrations: number;
  outages: Outages;
  /** Tells of each change that any replica has committed. After `missed`, some may have gone untold. */
  notices: EventEmitter<{ change: [ChangeNotice]; missed: [] }>;
};

export type Transaction = Reader & {
  afterCommit(action: (store: Store) => void): void;
  announce(change: ChangeNotice & { formerPlaces?: Place[] }): void;
};

export const outdated = "A newer release has upgraded the database. Replace this server.";

/** A release is checked against the database when it starts, but in a rollout a newer one starts beside it. */
export async function isOutdated(store: Store, client: Reader["client"] = store.client): Promise<boolean> {
  return (await client.$queryRaw<unknown[]>`SELECT 1 FROM "Migration"`).length > store.migrations;
}

/**
 * Transactions run one at a time, across all replicas, and on SQLite an open one blocks every other query. So `work`
 * must not wait for a cluster or use the store itself. In return it may read and then write, with no row locks or
 * retries. A single statement that is right by itself, and records nothing in the audit trail, needs no transaction.
 */
export async function transaction<Result>(store: Store, work: (tx: Transaction) => Promise<Result>): Promise<Result> {
  const { keys, database } = store;
  const actions: ((store: Store) => void)[] = [];
  const announced = new Map<string, ChangeNotice>();
  const committed = store.client.$transaction(async (client) => {
    if (await isOutdated(store, client)) throw new DatabaseOutage(outdated);
    const value = await work({
      client,
      keys,
      database,
      afterCommit: (action) => actions.push(action),
      announce: ({ id, places, formerPlaces = [], requests }) =>
        announced.set(id, { id, places: [...places, ...formerPlaces], requests }),
    });
    for (const id of announced.keys()) await database.tellReplicas(client, id);
    return value;
  });
  const result = await committed.catch((error: unknown) => {
    store.outages.isSuspected ||= isDatabaseOutage(error);
    throw error;
  });
  for (const action of actions) action(store);
  for (const notice of announced.values()) store.notices.emit("change", notice);
  return result;
}
