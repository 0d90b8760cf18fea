import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Client } from "@libsql/client";
import { connectSqlite } from "./sqlite";

/** Applies the SQL files in `folder` that the database has not seen, in order, each in its own transaction. */
export async function migrate(url: string, folder: string): Promise<void> {
  const names = (await readdir(folder)).filter((name) => name.endsWith(".sql")).sort();
  const client = connectSqlite(url);
  try {
    await client.execute("PRAGMA journal_mode = WAL");
    // SQLite alters a table by copying it, and ignores this pragma inside a transaction.
    await client.execute("PRAGMA foreign_keys = OFF");
    await client.execute('CREATE TABLE IF NOT EXISTS "Migration" ("name" TEXT NOT NULL PRIMARY KEY)');
    const unknown = (await appliedMigrations(client)).filter((name) => !names.includes(name));
    if (unknown.length > 0) {
      throw new Error(`The database was written by a newer release (it has ${unknown.join(", ")}). Upgrade first.`);
    }
    for (const name of names) await applyOnce(client, name, await readFile(join(folder, name), "utf8"));
  } finally {
    client.close();
  }
}

async function appliedMigrations(client: Pick<Client, "execute">): Promise<string[]> {
  return (await client.execute('SELECT "name" FROM "Migration"')).rows.map(({ name }) => String(name));
}

async function applyOnce(client: Client, name: string, sql: string): Promise<void> {
  // The write lock comes before the check, so of two processes that start together only one applies it.
  await client.execute("BEGIN IMMEDIATE");
  try {
    if (!(await appliedMigrations(client)).includes(name)) {
      for (const statement of sql.split(/;\s*$/m).filter((text) => text.trim())) await client.execute(statement);
      await client.execute({ sql: 'INSERT INTO "Migration" ("name") VALUES (?)', args: [name] });
    }
    await client.execute("COMMIT");
  } catch (cause) {
    // After some faults, such as a full disk, SQLite has rolled back by itself and refuses to do so again.
    await client.execute("ROLLBACK").catch(() => undefined);
    throw new Error(`The migration ${name} failed and was rolled back: ${String(cause)}`, { cause });
  }
}
