import pg from "pg";
import type {} from "vitest";
import { readMigrations } from "@/lib/db/migrate";
import { migratePostgres } from "@/lib/db/postgres/migrate";
import { startPostgres } from "@/sandbox/postgres";
import { sharedSetup } from "./shared-setup";

declare module "vitest" {
  export interface ProvidedContext {
    postgres: string | undefined;
  }
}

/** One server for all tests, with a migrated database for each to copy. A test that stops it starts its own. */
export default sharedSetup("postgres", async () => {
  const { url, stop } = await startPostgres({ log: console.log });
  const client = new pg.Client(url);
  await client.connect();
  await client.query("CREATE DATABASE migrated");
  await client.end();
  await migratePostgres(new URL("migrated", url).href, await readMigrations("postgresql"));
  return { value: url, stop };
});
