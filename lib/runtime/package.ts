import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

// The checkout, or the package's `dist`. The bundles that hold this code lie two folders deep, as this file does.
const root = dirname(dirname(dirname(fileURLToPath(import.meta.url))));

/** A file that comes with Countersign. The package has those that scripts/package/build.ts lists. */
export function packagePath(path: string): string {
  return join(/* turbopackIgnore: true */ root, path);
}

export function isCheckout(): boolean {
  return existsSync(packagePath("next.config.js"));
}

export function packageVersion(): string {
  return JSON.parse(readFileSync(packagePath("package.json"), "utf8")).version;
}

/** An installed command is run from anywhere, and has to find the same data each time. */
export function defaultDataDir(use: "server" | "demo"): string {
  if (isCheckout()) return packagePath(`.data/${use}`);
  return join(process.env.XDG_DATA_HOME || join(homedir(), ".local/share"), "countersign", use);
}
