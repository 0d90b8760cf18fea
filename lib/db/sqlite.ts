import { createClient, type Client, type Config, type Transaction } from "@libsql/client";
import { PrismaLibSql } from "@prisma/adapter-libsql";

export function connectSqlite(url: string): Client {
  // Without a busy timeout, a command run beside the server would fail whenever the two write at once.
  return createClient({ url, timeout: 10_000 });
}

/**
 * libsql opens a connection for each transaction and leaves it to the garbage collector, which runs out of file
 * handles. Prisma's adapter already lets one query or transaction run at a time, so one connection is enough.
 */
export class SingleConnectionSqlite extends PrismaLibSql {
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
