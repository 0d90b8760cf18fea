import type { Client } from "@libsql/client";
import {
  createMigrationTable,
  migrationFailed,
  missingMigrations,
  requireCurrent,
  requireSameKey,
  selectKeyCheck,
  type Migration,
} from "./migrate";
import { connectSqlite } from "./sqlite-connection";

/** Applies the migrations that the database has not seen, in order, each in its own transaction. */
export async function migrateSqlite(url: string, migrations: Migration[], keyCheck?: string): Promise<void> {
  const client = connectSqlite(url);
  try {
    await client.execute("PRAGMA journal_mode = WAL");
    if (await hasTable(client, "Fact")) requireSameKey((await client.execute(selectKeyCheck)).rows[0]?.value, keyCheck);
    // SQLite alters a table by copying it, and ignores this pragma inside a transaction.
    await client.execute("PRAGMA foreign_keys = OFF");
    await client.execute(createMigrationTable);
    for (const migration of missingMigrations(migrations, await appliedMigrations(client))) {
      await applyOnce(client, migration);
    }
  } finally {
    client.close();
  }
}

export async function checkSqlite(url: string, migrations: Migration[]): Promise<void> {
  const client = connectSqlite(url);
  try {
    requireCurrent(migrations, await appliedMigrations(client));
  } finally {
    client.close();
  }
}

async function hasTable(client: Client, name: string): Promise<boolean> {
  return (await client.execute({ sql: "SELECT 1 FROM sqlite_master WHERE name = ?", args: [name] })).rows.length > 0;
}

export async function appliedMigrations(client: Client): Promise<string[]> {
  if (!(await hasTable(client, "Migration"))) return [];
  return (await client.execute('SELECT "name" FROM "Migration"')).rows.map(({ name }) => String(name));
}

async function applyOnce(client: Client, { name, sql }: Migration): Promise<void> {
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
    throw migrationFailed(name, cause);
  }
}
