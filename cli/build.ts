import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { isCheckout, packagePath } from "@/lib/runtime/package";

export const nextProgram = packagePath("node_modules/next/dist/bin/next");

const sourceFolders = ["app", "components", "lib", "public"];
const sourceFiles = [
  "instrumentation.ts",
  "instrumentation-client.ts",
  "next.config.js",
  "postcss.config.js",
  "package-lock.json",
  "proxy.ts",
];
const stamp = ".next/countersign-stamp";

async function hashOfSources(): Promise<string> {
  const entries = await Promise.all(
    sourceFolders.map((folder) => readdir(folder, { recursive: true, withFileTypes: true })),
  );
  const files = entries
    .flat()
    .flatMap((entry) => (entry.isFile() && !entry.name.includes(".test.") ? join(entry.parentPath, entry.name) : []));
  const hash = createHash("sha256");
  for (const file of [...sourceFiles, ...files.sort()]) hash.update(file).update(await readFile(file));
  return hash.digest("hex");
}

/** `standalone` adds the output that the package is made from, which takes longer. */
export async function buildIfChanged(signal?: AbortSignal, { standalone = false } = {}): Promise<void> {
  if (!isCheckout()) return;
  const hash = await hashOfSources();
  const isCurrent = existsSync(stamp) && (await readFile(stamp, "utf8")) === hash;
  if (isCurrent && (!standalone || existsSync(".next/standalone"))) return;
  console.error("Building the app");
  const env = { ...process.env, COUNTERSIGN_STANDALONE: standalone ? "1" : "" };
  const [status] = await once(
    spawn(process.execPath, [nextProgram, "build"], { stdio: ["ignore", 2, 2], env, signal }),
    "exit",
  );
  if (status !== 0) throw new Error("The build failed. Its output above says why.");
  await writeFile(stamp, hash);
}
