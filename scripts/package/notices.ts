import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

type Lock = { packages: Record<string, { version?: string; license?: string }> };

function noticeOf(folder: string, license: string | undefined): string {
  const files = readdirSync(folder, { withFileTypes: true }).filter(
    (entry) => entry.isFile() && /^(licen[cs]e|notice|copying)/i.test(entry.name),
  );
  const texts = files.map(({ name }) => readFileSync(join(folder, name), "utf8").trim());
  return texts.join("\n\n") || `Licence: ${license ?? "not stated"}`;
}

/** Bundling leaves the libraries' licences behind. These are those of every library that the build had at hand. */
export function thirdPartyNotices(): string {
  const { packages }: Lock = JSON.parse(readFileSync("package-lock.json", "utf8"));
  const users = new Map<string, string[]>();
  for (const [folder, { version, license }] of Object.entries(packages)) {
    // The root is Countersign itself, and other platforms' binaries are not installed.
    if (!existsSync(folder)) continue;
    const notice = noticeOf(folder, license);
    users.set(notice, [...(users.get(notice) ?? []), `${folder.split("node_modules/").at(-1)} ${version}`]);
  }
  return [...users].map(([notice, names]) => `${names.join("\n")}\n\n${notice}\n`).join(`\n${"-".repeat(80)}\n\n`);
}
