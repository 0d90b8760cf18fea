import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { chromium } from "@playwright/test";
import { findOnPath } from "@/sandbox/programs/path";

// Chromium without its windows and menus, which take a good part of the tests' time.
const headlessShell = "chromium-headless-shell";

function onPath(...names: string[]): string | undefined {
  return names.map((name) => findOnPath(name, process.env)).find(Boolean);
}

function installed(): string | undefined {
  const playwrights = chromium.executablePath();
  return (
    onPath(headlessShell, "chromium", "chromium-browser", "google-chrome") ??
    (existsSync(playwrights) ? playwrights : undefined)
  );
}

function succeeds(command: string, ...args: string[]): boolean {
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  return spawnSync(command, args, { stdio: "inherit", env }).status === 0;
}

function installFromDebian(): string | undefined {
  if (process.getuid?.() !== 0 || !onPath("apt-get")) return undefined;
  const done =
    succeeds("apt-get", "update", "-qq") &&
    succeeds("apt-get", "install", "-y", "-qq", "--no-install-recommends", headlessShell);
  return done ? installed() : undefined;
}

function installFromPlaywright(): string | undefined {
  return succeeds("npx", "playwright", "install", "chromium") ? installed() : undefined;
}

export function ensureChromium(): string {
  const found = process.env.COUNTERSIGN_CHROMIUM || (installed() ?? installFromDebian() ?? installFromPlaywright());
  if (found) return found;
  throw new Error(
    "Chromium could not be installed. Install it and put it on PATH, or name it in COUNTERSIGN_CHROMIUM.",
  );
}
