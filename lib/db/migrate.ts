import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { packagePath } from "@/lib/runtime/package";
import type { Provider } from "./database";

export type Migration = { name: string; sql: string };

export const createMigrationTable = 'CREATE TABLE IF NOT EXISTS "Migration" ("name" TEXT NOT NULL PRIMARY KEY)';

export async function readMigrations(provider: Provider): Promise<Migration[]> {
  const folder = packagePath(`prisma/migrations/${provider}`);
  const names = (await readdir(folder)).filter((name) => name.endsWith(".sql")).sort();
  return Promise.all(names.map(async (name) => ({ name, sql: await readFile(join(folder, name), "utf8") })));
}

/** Refuses a database that has a migration which this release does not know. */
export function missingMigrations(migrations: Migration[], applied: string[]): Migration[] {
  const unknown = applied.filter((name) => !migrations.some((known) => known.name === name));
  if (unknown.length > 0) {
    throw new Error(`The database was written by a newer release (it has ${unknown.join(", ")}). Upgrade first.`);
  }
  return migrations.filter(({ name }) => !applied.includes(name));
}

export const keyCheckName = "key-check";
/** It is asked before any migration, so every release must be able to answer it. */
export const selectKeyCheck = `SELECT "value" FROM "Fact" WHERE "name" = '${keyCheckName}'`;

/** Under another key nothing stored would open, and new audit entries would break the chain. */
export function requireSameKey(stored: unknown, keyCheck: string | undefined): void {
  if (stored !== undefined && stored !== keyCheck) {
    throw new Error("The database was written with another key. Restore COUNTERSIGN_SECRET or the file secret.key.");
  }
}

export class OlderDatabase extends Error {
  override readonly name = "OlderDatabase";
}

export function requireCurrent(migrations: Migration[], applied: string[]): void {
  if (applied.length === 0) throw new Error("The database holds no Countersign data.");
  if (missingMigrations(migrations, applied).length > 0) {
    throw new OlderDatabase("The database is from an older release. Start the server once, which upgrades it.");
  }
}

export function migrationFailed(name: string, cause: unknown): Error {
  return new Error(`The migration ${name} failed and was rolled back: ${String(cause)}`, { cause });
}
