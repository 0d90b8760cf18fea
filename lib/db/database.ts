import type { Prisma, PrismaClient } from "./generated/client";
import type { Migration } from "./migrate";

export type Provider = "sqlite" | "postgresql";

/** All that differs between the two databases, once one is open. */
export type Database = {
  provider: Provider;
  client: PrismaClient;
  /** The time by the one clock that every replica can read. */
  now(client: Prisma.TransactionClient): Promise<Date>;
  /** The other replicas hear of the change if the transaction commits. */
  tellReplicas(client: Prisma.TransactionClient, changeId: string): Promise<void>;
  close(): Promise<void>;
};

/** With `asItIs`, nothing is created or upgraded. Nor is a database that holds another `keyCheck`. */
export type Opening = { migrations: Migration[]; asItIs: boolean; keyCheck: string };

export const transactionOptions = { maxWait: 30_000, timeout: 30_000 };
