import { execFile } from "node:child_process";
import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Log } from "@/sandbox/log";
import { cacheDir, fillCacheEntry } from "./cache";

const run = promisify(execFile);

/**
 * Unpacks Debian packages into the cache, unless they are there, and resolves with the folder that stands for `/`.
 * They are not installed, so no service starts and their dependencies are left out. apt's lists are fetched apart
 * from the system's.
 */
export async function unpackDebianPackages(packages: string[], log: Log): Promise<string> {
  const entry = join(cacheDir(process.env), `debian-${process.arch}`, packages.toSorted().join("_"));
  await fillCacheEntry(entry, async (folder) => {
    log(`Unpacking ${packages.join(", ")} from Debian's packages`);
    const cwd = join(folder, "downloads");
    await mkdir(join(cwd, "lists", "partial"), { recursive: true });
    const apart = ["-o", `Dir::State::Lists=${join(cwd, "lists")}`, "-o", `Dir::Cache=${cwd}`];
    await run("apt-get", [...apart, "update"], { cwd });
    await run("apt-get", [...apart, "download", ...packages], { cwd });
    const files = (await readdir(cwd)).filter((name) => name.endsWith(".deb"));
    for (const file of files) await run("dpkg", ["--extract", file, folder], { cwd });
    await rm(cwd, { recursive: true });
  });
  return entry;
}
