import pg from "pg";
import { inject } from "vitest";
import { newId } from "@/lib/runtime/ids";
import type {} from "./shared-postgres";

/** Whether this project of vitest.config.ts stores its data in PostgreSQL. */
export function onPostgres() {
  return inject("postgres") !== undefined;
}

export async function query(url: string, sql: string) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}

export async function emptyDatabaseUrl(options = "") {
  const [server, name] = [inject("postgres")!, `test_${newId()}`];
  await query(server, `CREATE DATABASE ${name} ${options}`);
  return new URL(name, server).href;
}

/** A migrated database. Undefined in the projects that use SQLite. */
export async function newDatabaseUrl() {
  return onPostgres() ? emptyDatabaseUrl("TEMPLATE migrated") : undefined;
}

/** The settings for the given database, or a new one of this project's kind. */
export async function databaseVariables(given?: string) {
  const DATABASE_URL = given || (await newDatabaseUrl());
  return DATABASE_URL ? { DATABASE_URL, COUNTERSIGN_SECRET: "the key of a test, which is long enough" } : {};
}
