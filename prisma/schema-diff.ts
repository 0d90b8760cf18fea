import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { PrismaLibSql } from "@prisma/adapter-libsql";
import {
  bindMigrationAwareSqlAdapterFactory,
  type SqlDriverAdapter,
  type SqlMigrationAwareDriverAdapterFactory,
  type SqlResultSet,
} from "@prisma/driver-adapter-utils";
import type { DiffTarget, SchemaEngine } from "@prisma/schema-engine-wasm";
import type { Provider } from "@/lib/db/database";
import { schemaFor } from "./providers";

type Bindings = WebAssembly.ModuleImports & {
  __wbg_set_wasm: (exports: WebAssembly.Exports) => void;
  SchemaEngine: typeof SchemaEngine;
};

// Prisma's native schema engine is a separate download. Its WebAssembly build comes in an npm package.
async function loadEngine(): Promise<typeof SchemaEngine> {
  // The package's types leave out the function that connects these bindings to the module.
  const bindings = (await import("@prisma/schema-engine-wasm/schema_engine_bg")) as unknown as Bindings;
  const folder = dirname(createRequire(import.meta.url).resolve("@prisma/schema-engine-wasm"));
  const { instance } = await WebAssembly.instantiate(await readFile(join(folder, "schema_engine_bg.wasm")), {
    "./schema_engine_bg.js": bindings,
  });
  bindings.__wbg_set_wasm(instance.exports);
  const start = instance.exports.__wbindgen_start;
  if (typeof start === "function") start();
  return bindings.SchemaEngine;
}

// The bindings cache views of the memory of one instance, so a second instance would read garbage.
let loaded: Promise<typeof SchemaEngine> | undefined;

function datamodel(provider: Provider, schema: string | undefined): DiffTarget {
  if (schema === undefined) return { tag: "empty" };
  return { tag: "schemaDatamodel", files: [{ path: "schema.prisma", content: schemaFor(provider, schema) }] };
}

// The engine wants a database even to compare two schemas, and takes no more than the dialect from it.
function emptyDatabase(provider: Provider): SqlMigrationAwareDriverAdapterFactory {
  const sqlite = new PrismaLibSql({ url: ":memory:" });
  if (provider === "sqlite") return sqlite;
  const dialect = { provider: "postgres", adapterName: "none" } as const;
  const queryRaw = async (): Promise<SqlResultSet> => ({ columnNames: [], columnTypes: [], rows: [] });
  const answers = { queryRaw, executeRaw: async () => 0 };
  const connect = async (): Promise<SqlDriverAdapter> => Object.assign(await sqlite.connect(), dialect, answers);
  return { ...dialect, connect, connectToShadowDb: connect };
}

/** The SQL that takes a database from one schema to another. Undefined if they need the same tables. */
export async function schemaDiff(
  provider: Provider,
  from: string | undefined,
  to: string,
): Promise<string | undefined> {
  const adapter = bindMigrationAwareSqlAdapterFactory(emptyDatabase(provider));
  const Engine = await (loaded ??= loadEngine());
  const datamodels: [string, string][] = [["schema.prisma", schemaFor(provider, to)]];
  const engine = await Engine.new({ datamodels }, () => undefined, adapter);
  const { stdout, exitCode } = await engine.diff({
    from: datamodel(provider, from),
    to: datamodel(provider, to),
    script: true,
    exitCode: true,
    filters: { externalTables: [], externalEnums: [] },
  });
  if (exitCode === 0 || !stdout) return undefined;
  if (provider === "sqlite") return stdout;
  // Text then sorts by its bytes, as in SQLite, whatever the locale of the database. The schema is the user's choice.
  return stdout.replace(/("|DATA TYPE) TEXT\b/g, '$& COLLATE "C"').replace(/-- CreateSchema\n.*\n+/, "");
}
