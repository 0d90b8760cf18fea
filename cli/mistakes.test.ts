import { spawnSync } from "node:child_process";
import { closeSync, existsSync, openSync } from "node:fs";
import { expect, test } from "vitest";
import { runCli } from "@/testing/cli";
import { requireValues, usageProblem } from "./mistakes";
import { createProgram } from "./program";
import { addRemoteCommands } from "./remote/commands";

function programOf() {
  const program = createProgram();
  addRemoteCommands(program);
  return program;
}

test("a flag is not taken for the value of the one before it", async () => {
  const check = (line) => () => requireValues(programOf(), line.split(" "));
  expect(check("propose --reason --no-prune -f -")).toThrow("--reason has no value");
  expect(check("approve 1 --comment --digest=abc")).toThrow("--comment has no value");
  expect(check("propose --reason=--wait --wait -f - --replicas -1 --set a=--wait")).not.toThrow();
  const { code, stdout } = await runCli("propose restart deploy/a -n shop --reason --wait -o json".split(" "));
  expect([code, JSON.parse(stdout).error.detail]).toEqual([2, expect.stringContaining("write --reason=--wait")]);
});

test.for([
  ["plan -k base", "kustomize build"],
  ["plan -f base -R", "folders below"],
  ["changes --context prod", "unknown option '--context'. The server holds"],
  ["plan -f a.yaml b.yaml", "its own -f"],
])("%s says what to write instead", async ([line, hint]) => {
  const error = await programOf()
    .parseAsync(line.split(" "), { from: "user" })
    .catch((thrown) => thrown);
  expect(usageProblem(error).message).toContain(hint);
});

test.runIf(existsSync("/dev/full"))("output that cannot be written is trouble, and no answer", () => {
  const full = openSync("/dev/full", "w");
  const command = ["scripts/launch.js", "cli/main.ts", "--version"];
  const { status, stderr } = spawnSync(process.execPath, command, { stdio: ["ignore", full, "pipe"] });
  closeSync(full);
  expect([status, String(stderr)]).toEqual([2, expect.stringMatching(/^The output cannot be written: ENOSPC.*\n$/)]);
});
