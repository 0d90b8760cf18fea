import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { messageOf } from "@/lib/runtime/errors";
import type { Log } from "@/sandbox/log";
import { cacheDir, fillCacheEntry } from "./cache";
import { findOnPath, isExecutable, type Env } from "./path";

export type CondaPackages = {
  /** Exact versions by package name. */
  packages: Record<string, string>;
  /** What `bin/` must hold for the install to count. */
  programs: readonly string[];
};

const INSTALLERS = ["micromamba", "mamba", "conda"];
const INSTALL_LIMIT_MS = 15 * 60_000;

export function condaSpecs({ packages }: CondaPackages): string[] {
  return Object.entries(packages).map(([name, version]) => `${name}=${version}`);
}

/** Where the packages are once installed. A new pin gives a new folder. */
export function condaPrefix(wanted: CondaPackages, env: Env): string {
  const name = condaSpecs(wanted).toSorted().join("_").replaceAll("=", "-");
  return join(cacheDir(env), `conda-${process.platform}-${process.arch}`, name);
}

/** Installs pinned conda-forge packages into the cache, unless they are there, and resolves with their `bin` folder. */
export async function installCondaPackages(
  wanted: CondaPackages,
  { env = process.env, log = () => {} }: { env?: Env; log?: Log } = {},
): Promise<string> {
  const prefix = condaPrefix(wanted, env);
  if (existsSync(prefix)) return join(prefix, "bin");

  const installers = INSTALLERS.flatMap((name) => findOnPath(name, env) ?? []);
  if (installers.length === 0) throw new Error(`None of ${INSTALLERS.join(", ")} is on PATH.`);

  const failures: string[] = [];
  for (const installer of installers) {
    log(`Installing ${condaSpecs(wanted).join(", ")} with ${basename(installer)}`);
    try {
      await fillCacheEntry(prefix, (folder) => createPrefix(installer, folder, wanted, env));
      return join(prefix, "bin");
    } catch (error) {
      failures.push(`${basename(installer)} failed: ${messageOf(error).trim().split("\n").slice(-10).join("\n")}`);
    }
  }
  throw new Error(failures.join("\n"));
}

async function createPrefix(installer: string, folder: string, wanted: CondaPackages, env: Env): Promise<void> {
  const args = ["create", "--yes", "--quiet", "--prefix", folder, "--override-channels", "--channel", "conda-forge"];
  await promisify(execFile)(installer, [...args, ...condaSpecs(wanted)], {
    env: { ...process.env, ...env },
    timeout: INSTALL_LIMIT_MS,
    maxBuffer: 64 * 1024 * 1024,
  });
  const missing = wanted.programs.filter((name) => !isExecutable(join(folder, "bin", name)));
  if (missing.length > 0) throw new Error(`The packages hold no ${missing.join(", ")}.`);
}
