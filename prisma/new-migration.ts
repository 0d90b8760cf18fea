import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { providers } from "./providers";
import { schemaDiff } from "./schema-diff";

// The schema as of the newest migration, which the next one starts from.
const snapshot = "prisma/migrations/migrated.prisma";

const name = process.argv[2] ?? "";
if (!/^[a-z0-9-]+$/.test(name)) throw new Error("Name the migration: npm run db:migration -- add-stacks");

const schema = await readFile("prisma/schema.prisma", "utf8");
const previous = existsSync(snapshot) ? await readFile(snapshot, "utf8") : undefined;
const scripts = new Map<string, string | undefined>();
for (const provider of providers) scripts.set(provider, await schemaDiff(provider, previous, schema));
if (![...scripts.values()].some(Boolean)) throw new Error("The migrations already match prisma/schema.prisma.");

for (const [provider, sql = ""] of scripts) {
  const folder = `prisma/migrations/${provider}`;
  await mkdir(folder, { recursive: true });
  const file = `${folder}/${String((await readdir(folder)).length + 1).padStart(4, "0")}-${name}.sql`;
  await writeFile(file, sql);
  console.log(`Wrote ${file}`);
}
await writeFile(snapshot, schema);
