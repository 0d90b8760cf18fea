import assert from "node:assert/strict";
import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Installed } from "./installed";

const pathsIn = (folder: string): string[] => readdirSync(folder, { recursive: true, encoding: "utf8" }).sort();

export function stateOf({ modules }: Installed): string {
  return pathsIn(modules)
    .map((path) => `${path} ${lstatSync(join(modules, path)).mtimeMs}`)
    .join("\n");
}

export function checkContents({ modules }: Installed): void {
  const root = join(modules, "countersign");
  const files = pathsIn(root).filter((path) => lstatSync(join(root, path)).isFile());
  const unwanted = /(^|\/)(\.env[^/]*|\.data\/.*|secret\.key|[^/]*\.(db|node|(test|spec)\.[jt]sx?))$/;
  assert.deepEqual(
    files.filter((path) => unwanted.test(path)),
    [],
    "The package holds settings, data, tests or one platform's binary.",
  );

  // From Git, npm builds in its cache.
  const builtIn = [`${process.cwd()}/`, `${process.cwd()}"`, join(homedir(), ".npm"), "_cacache"];
  let bytes = 0;
  for (const path of files) {
    const content = readFileSync(join(root, path));
    bytes += content.length;
    for (const place of builtIn) assert(!content.includes(place), `${path} names ${place}.`);
  }

  const { dependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  assert.deepEqual(Object.keys(dependencies), ["libsql"], "What is bundled belongs in devDependencies.");
  console.log(`  ${files.length} files, ${(bytes / 1e6).toFixed(1)} MB, with no path of this machine`);
}
