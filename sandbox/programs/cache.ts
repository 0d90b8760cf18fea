import { randomBytes } from "node:crypto";
import { existsSync, lstatSync } from "node:fs";
import { mkdir, rm, symlink } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import type { Env } from "./path";

export function cacheDir(env: Env): string {
  return resolve(env.COUNTERSIGN_CACHE_DIR || join(env.XDG_CACHE_HOME || join(homedir(), ".cache"), "countersign"));
}

/**
 * Makes the folder `entry` appear whole or not at all. `fill` creates a folder of its own, and `entry` becomes a link
 * to it afterwards: conda writes a prefix's path into its files, so the folder itself cannot be renamed.
 */
export async function fillCacheEntry(entry: string, fill: (folder: string) => Promise<void>): Promise<void> {
  const isLinked = lstatSync(entry, { throwIfNoEntry: false }) !== undefined;
  if (existsSync(entry)) return;
  // Somebody deleted the folder and left its link.
  if (isLinked) await rm(entry, { force: true });
  await mkdir(dirname(entry), { recursive: true });

  const folder = `${entry}.${randomBytes(4).toString("hex")}`;
  try {
    await fill(folder);
    await symlink(basename(folder), entry);
  } catch (error) {
    await rm(folder, { recursive: true, force: true });
    // Another process that installed the same thing may have finished first.
    if (!existsSync(entry)) throw error;
  }
}
