import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { devNull, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

/** Null deletes a file. */
export type Files = Record<string, string | Buffer | { link: string } | null>;

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "countersign-git-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function writeFiles(folder: string, files: Files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    rmSync(path, { force: true });
    if (typeof content === "string" || Buffer.isBuffer(content)) writeFileSync(path, content);
    else if (content) symlinkSync(content.link, path);
  }
}

/** A repository with the branch main, which lasts as long as the test. */
export function makeRepository() {
  const folder = scratchFolder();
  const env = { ...process.env, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
  const gitAs = (email: string, args: string[]) =>
    execFileSync("git", ["-C", folder, "-c", "user.name=Test", "-c", `user.email=${email}`, ...args], { env })
      .toString()
      .trim();
  const git = (...args: string[]) => gitAs("writer@test.example", args);
  git("init", "--quiet", "--initial-branch=main");

  function commit(files: Files, { author = "writer@test.example", committer = "", message = "Change it" } = {}) {
    writeFiles(folder, files);
    git("add", "--all");
    gitAs(committer || author, ["commit", "--quiet", "--allow-empty", `--author=Test <${author}>`, "-m", message]);
    return git("rev-parse", "HEAD");
  }
  return { folder, url: `file://${folder}`, git, commit };
}

export function configMap(name: string, value = "1") {
  return `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  value: "${value}"\n`;
}

/** An HTTP server on loopback, which lasts as long as the test and notes the paths that it is asked for. */
export async function serve(listener: RequestListener) {
  const requests: string[] = [];
  const server = createServer(listener).on("request", ({ url }) => requests.push(url!));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}
