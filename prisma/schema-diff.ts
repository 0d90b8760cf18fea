import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { PrismaLibSql } from "@prisma/adapter-libsql";
import { bindMigrationAwareSqlAdapterFactory } from "@prisma/driver-adapter-utils";
import type { DiffTarget, SchemaEngine } from "@prisma/schema-engine-wasm";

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

function datamodel(schema: string | undefined): DiffTarget {
  if (schema === undefined) return { tag: "empty" };
  return { tag: "schemaDatamodel", files: [{ path: "schema.prisma", content: schema }] };
}

/** The SQL that takes a database from one schema to another. Undefined if they need the same tables. */
export async function schemaDiff(from: string | undefined, to: string): Promise<string | undefined> {
  const adapter = bindMigrationAwareSqlAdapterFactory(new PrismaLibSql({ url: ":memory:" }));
  const Engine = await (loaded ??= loadEngine());
  const engine = await Engine.new({ datamodels: [["schema.prisma", to]] }, () => undefined, adapter);
  const { stdout, exitCode } = await engine.diff({
    from: datamodel(from),
    to: datamodel(to),
    script: true,
    exitCode: true,
    filters: { externalTables: [], externalEnums: [] },
  });
  return exitCode === 0 ? undefined : (stdout ?? undefined);
}
