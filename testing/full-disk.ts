import type { Store } from "@/lib/db/store";

/**
 * Leaves the database no room to grow, and answers with a way to make room. SQLite is given a size limit, and reports it
 * as it does a full disk. PostgreSQL has none, so a trigger raises its error for each large fact.
 */
export async function fillDisk({ client, database }: Store) {
  const run = (sql: string) => client.$queryRawUnsafe(sql);
  if (database.provider === "sqlite") {
    await run("PRAGMA max_page_count = 1");
    return () => run("PRAGMA max_page_count = 1000000");
  }
  await run(`CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN RAISE disk_full USING MESSAGE = 'No space left on device'; END $$`);
  await run(`CREATE TRIGGER no_room BEFORE INSERT OR UPDATE ON "Fact" FOR EACH ROW
    WHEN (length(NEW."value") > 8192) EXECUTE FUNCTION no_room()`);
  return () => run("DROP FUNCTION no_room CASCADE");
}
