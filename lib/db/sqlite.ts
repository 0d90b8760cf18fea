import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Client, Config, Transaction } from "@libsql/client";
import { PrismaLibSql } from "@prisma/adapter-libsql";
import { transactionOptions, type Database, type Opening } from "./database";
import { PrismaClient } from "./generated/client";
import { checkSqlite, migrateSqlite } from "./migrate-sqlite";
import { connectSqlite } from "./sqlite-connection";
import { withStorableText } from "./text";

export function databaseFile(dataDir: string): string {
  return join(dataDir, "countersign.db");
}

export function requireDatabaseFile(file: string): void {
  if (!existsSync(file)) throw new Error(`There is no database at ${file}. Set COUNTERSIGN_DATA_DIR.`);
}

/**
 * libsql opens a connection for each transaction and leaves it to the garbage collector, which runs out of file
 * handles. Prisma's adapter already lets one query or transaction run at a time, so one connection is enough.
 */
class SingleConnectionSqlite extends PrismaLibSql {
  override async connect(): ReturnType<PrismaLibSql["connect"]> {
    return withStorableText(await super.connect());
  }

  override createClient({ url }: Config): Client {
    const client = connectSqlite(url);
    client.transaction = async (): Promise<Transaction> => {
      await client.execute("BEGIN IMMEDIATE");
      const rollback = async (): Promise<void> => void (await client.execute("ROLLBACK"));
      return {
        closed: false,
        execute: (statement) => client.execute(statement),
        executeMultiple: (sql) => client.executeMultiple(sql),
        batch: () => Promise.reject(new Error("A batch cannot run inside a transaction.")),
        close: () => undefined,
        rollback,
        async commit() {
          try {
            await client.execute("COMMIT");
          } catch (error) {
            // A failed commit can leave the transaction open, and every later query would join it.
            await rollback().catch(() => undefined);
            throw error;
          }
        },
      };
    };
    return client;
  }
}

export async function openSqlite(file: string, { migrations, asItIs, keyCheck }: Opening): Promise<Database> {
  if (asItIs) requireDatabaseFile(file);
  const url = pathToFileURL(file).href;
  await (asItIs ? checkSqlite(url, migrations) : migrateSqlite(url, migrations, keyCheck));
  const client = new PrismaClient({ adapter: new SingleConnectionSqlite({ url }), transactionOptions });
  return {
    provider: "sqlite",
    client,
    now: async () => new Date(),
    tellReplicas: async () => undefined,
    close: () => client.$disconnect(),
  };
}
