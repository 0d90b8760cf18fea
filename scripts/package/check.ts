// Installs the package outside the checkout, by each road or by the one that is named, and uses it.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { checkContents, stateOf } from "./check-contents";
import { checkDemo, checkOfflineCommands, checkServe } from "./check-use";
import { install } from "./installed";

const output = (program: string, ...args: string[]): string =>
  execFileSync(program, args, { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"], maxBuffer: Infinity });

/** Each gives what `npm install` is then asked for. */
const roads: Record<string, (folder: string) => string> = {
  tarball(folder) {
    const [{ filename, size }] = JSON.parse(output("npm", "pack", "--json", "--pack-destination", folder));
    console.log(`  ${filename} has ${(size / 1e6).toFixed(1)} MB`);
    return join(folder, filename);
  },
  // Only what is committed takes this road.
  git: () => `git+file://${process.cwd()}#${output("git", "rev-parse", "HEAD").trim()}`,
};

const named = process.argv.slice(2);
for (const name of named.length > 0 ? named : Object.keys(roads)) {
  const road = roads[name];
  if (!road) throw new Error(`There is no road ${name}. These are: ${Object.keys(roads).join(", ")}.`);
  console.log(`== From ${name}`);
  const folder = mkdtempSync(join(tmpdir(), "countersign-package-"));
  try {
    const installed = install(road(folder), folder);
    const before = stateOf(installed);
    checkContents(installed);
    checkOfflineCommands(installed);
    await checkDemo(installed, (kubeconfig) => checkServe(installed, kubeconfig));
    if (stateOf(installed) !== before) throw new Error("Something was written into the installed package.");
    console.log("  nothing was written into the package");
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
