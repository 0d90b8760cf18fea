import { existsSync } from "node:fs";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { schemaDiff } from "./schema-diff";

const folder = "prisma/migrations/sqlite";
// The schema as of the newest migration, which the next one starts from.
const snapshot = "prisma/migrations/migrated.prisma";

const name = process.argv[2] ?? "";
if (!/^[a-z0-9-]+$/.test(name)) throw new Error("Name the migration: npm run db:migration -- add-stacks");

const schema = await readFile("prisma/schema.prisma", "utf8");
const sql = await schemaDiff(existsSync(snapshot) ? await readFile(snapshot, "utf8") : undefined, schema);
if (sql === undefined) throw new Error("The migrations already match prisma/schema.prisma.");

const file = `${folder}/${String((await readdir(folder)).length + 1).padStart(4, "0")}-${name}.sql`;
await writeFile(file, sql);
await writeFile(snapshot, schema);
console.log(`Wrote ${file}`);
