import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { migrate } from "@/lib/db/migrate";
import { connectSqlite } from "@/lib/db/sqlite";
import { newFolder } from "@/testing/store";
import { schemaDiff } from "./schema-diff";

const schema = await readFile("prisma/schema.prisma", "utf8");

// Without positions: a column that a later migration adds stands last in its table.
const descriptions = [
  `SELECT t.name AS owner, c.name, c.type, c."notnull", c.dflt_value, c.pk FROM sqlite_master t, pragma_table_info(t.name) c`,
  `SELECT t.name AS owner, k."from", k."table", k."to", k.on_delete, k.on_update FROM sqlite_master t, pragma_foreign_key_list(t.name) k`,
  `SELECT tbl_name, name, sql FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL`,
];

async function tablesAfter(migrations: string) {
  const url = `file:${join(await newFolder(), "test.db")}`;
  await migrate(url, migrations);
  const client = connectSqlite(url);
  const results = await client.batch(descriptions);
  client.close();
  return results.map(({ rows }) => rows.map((row) => JSON.stringify(row)).sort());
}

test("the migrations build the tables that the schema describes", async () => {
  const direct = await newFolder();
  await writeFile(join(direct, "all.sql"), await schemaDiff(undefined, schema));
  const built = await tablesAfter("prisma/migrations/sqlite");
  expect(built).toEqual(await tablesAfter(direct));
  expect(built).not.toContainEqual([]);
});

test("the next migration would start from today's schema", async () => {
  expect(await schemaDiff(await readFile("prisma/migrations/migrated.prisma", "utf8"), schema)).toBeUndefined();
});
