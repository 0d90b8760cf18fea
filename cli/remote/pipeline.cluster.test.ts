import { expect } from "vitest";
import { rejectChange } from "@/lib/services/changes/control";
import { listChanges } from "@/lib/services/changes/read";
import { test } from "@/testing/cluster-test";
import { eventually } from "@/testing/installation";
import { cliFor } from "@/testing/remote-cli";
import { configMap, object } from "@/testing/stacks";

test("a job that waits for a superseded change says which took its place", async ({ cs, space }) => {
  const cli = await cliFor(cs);
  const propose = (version: string, flag: string) =>
    cli(
      `propose --stack app -n ${space.name} -f - --reason Release ${flag}`,
      JSON.stringify(configMap("a", { version })),
    );
  const waiting = propose("1", "--wait");
  await eventually(async () => expect((await listChanges(cs.developer, {})).items).toHaveLength(1));

  const { stdout } = await propose("2", "--supersede");

  const [, url] = stdout.split("\n");
  expect(stdout).toContain("It supersedes #1.");
  expect(await waiting).toMatchObject({
    code: 11,
    stdout: expect.stringContaining(`#1 withdrawn: Superseded by #2.\n  ${url}\n`),
  });
});

test("plan prints Markdown without a Secret's values, and no other command does", async ({ cs, space }) => {
  const cli = await cliFor(cs);
  const manifest = JSON.stringify(object("v1", "Secret", "db", { stringData: { password: "hunter2" } }));
  const request = `--stack app -n ${space.name} -f - -o markdown`;
  const [plan, propose] = await Promise.all([
    cli(`plan ${request}`, manifest),
    cli(`propose ${request} --reason Release`, manifest),
  ]);
  expect(plan).toMatchObject({ code: 1, stdout: expect.stringMatching(/^### Apply stack[^]*<details>[^]*password/) });
  expect(plan.stdout).not.toMatch(/hunter2|aHVudGVy/);
  expect(propose).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining("Only plan prints Markdown") });
});

test("a rejected change says why, and is amended", async ({ cs, space }) => {
  const cli = await cliFor(cs);
  const manifests = JSON.stringify(configMap("a"));
  const { id } = await cs.submit({ type: "stack-apply", namespace: space.name, stack: "app", manifests });
  await rejectChange(cs.approver, { id, comment: "Call it b." });
  expect((await cli("changes 1")).stdout).toMatch(/#1 rejected\n.*\nRejected: +approver .*\n +Call it b\./);
  const amend = `propose --stack app -n ${space.name} -f - --reason Renamed --amend 1`;
  expect((await cli(amend, JSON.stringify(configMap("b")))).stdout).toMatch(/^Amended #1: .*ConfigMap b[^]*#1 pending/);
  expect((await cli("changes 1")).stdout).toMatch(
    /Amended: +developer[^]*asked for: .*ConfigMap a[^]*rejected by approver/,
  );
});
