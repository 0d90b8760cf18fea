import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { newFolder } from "@/testing/store";
import { migrate } from "./migrate";
import { connectSqlite } from "./sqlite";

async function migrated() {
  const folder = await newFolder();
  const url = `file:${join(folder, "test.db")}`;
  async function add(name, sql) {
    await writeFile(join(folder, name), sql);
    await migrate(url, folder);
  }
  await add("0001.sql", "CREATE TABLE a (n INT PRIMARY KEY);\r\nINSERT INTO a VALUES (1);\r\n");
  const client = connectSqlite(url);
  onTestFinished(() => client.close());
  const rows = async (table) => (await client.execute(`SELECT n FROM ${table}`)).rows.map(({ n }) => n);
  return { folder, url, add, rows };
}

test("applies each migration once", async () => {
  const { add, rows } = await migrated();
  await add("0002.sql", "INSERT INTO a VALUES (2);");
  expect(await rows("a")).toEqual([1, 2]);
});

test.each(["INSERT INTO absent VALUES (1);", "INSERT OR ROLLBACK INTO a VALUES (1);"])(
  "a migration that fails at %s is named, leaves nothing, and can be tried again",
  async (statement) => {
    const { add, rows } = await migrated();
    await expect(add("0002.sql", `INSERT INTO a VALUES (2);\n${statement}`)).rejects.toThrow("0002.sql failed");
    await add("0002.sql", "INSERT INTO a VALUES (3);");
    expect(await rows("a")).toEqual([1, 3]);
  },
);

test("copying a table deletes none of the rows that refer to it", async () => {
  const { add, rows } = await migrated();
  await add("0002.sql", "CREATE TABLE b (n INT REFERENCES a (n) ON DELETE CASCADE);\nINSERT INTO b VALUES (1);");
  await add(
    "0003.sql",
    "CREATE TABLE c (n INT PRIMARY KEY);\nINSERT INTO c SELECT n FROM a;\nDROP TABLE a;\nALTER TABLE c RENAME TO a;",
  );
  expect(await rows("b")).toEqual([1]);
});

test("refuses a database that a newer release wrote", async () => {
  const { add, folder, url } = await migrated();
  await add("0002.sql", "INSERT INTO a VALUES (2);");
  await rm(join(folder, "0002.sql"));
  await expect(migrate(url, folder)).rejects.toThrow("newer release (it has 0002.sql)");
});
