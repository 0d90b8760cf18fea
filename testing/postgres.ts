import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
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

/** Vitest alone does not generate the client, and an old one fails far from the cause. */
function requireCurrentClient() {
  const schema = createHash("sha256").update(readFileSync("prisma/schema.prisma")).digest("hex");
  if (readFileSync("lib/db/generated/postgresql/.stamp", "utf8") === schema) return;
  throw new Error("The database client is older than prisma/schema.prisma. Run: npm run -s countersign -- --version");
}

/** The settings for the given database, or a new one of this project's kind. */
export async function databaseVariables(given?: string) {
  requireCurrentClient();
  const DATABASE_URL = given || (await newDatabaseUrl());
  return DATABASE_URL ? { DATABASE_URL, COUNTERSIGN_SECRET: "the key of a test, which is long enough" } : {};
}
