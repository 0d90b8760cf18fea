import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { text } from "node:stream/consumers";

type Options = { env?: Record<string, string>; input?: string | Buffer; cwd?: string };

/** The CLI as a process of its own. With `cwd`, it is started through npm by someone who stands there. */
export function startCli(args: string[], { env, input, cwd }: Options = {}) {
  const command = cwd
    ? ["npm", "--prefix", resolve("."), "run", "-s", "countersign", "--"]
    : [process.execPath, "scripts/launch.js", "cli/main.ts"];
  const { FORCE_COLOR, NO_COLOR, ...inherited } = process.env;
  const child = spawn(command[0], [...command.slice(1), ...args], { cwd, env: { ...inherited, ...env } });
  child.stdin.end(input);
  return child;
}

export async function runCli(args: string[], options?: Options) {
  const child = startCli(args, options);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { code, stdout, stderr };
}

export async function folderWith(files: Record<string, string | Buffer>) {
  const folder = await mkdtemp(join(tmpdir(), "countersign-cli-"));
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), content);
  }
  return folder;
}
