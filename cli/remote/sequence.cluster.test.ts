import { rm } from "node:fs/promises";
import { expect, onTestFinished } from "vitest";
import { stringify } from "yaml";
import { listChanges } from "@/lib/services/changes/read";
import { folderWith } from "@/testing/cli";
import { isWrite } from "@/testing/cluster-test";
import { eventually } from "@/testing/installation";
import { cliFor } from "@/testing/remote-cli";
import { configMap } from "@/testing/stacks";
import { test } from "@/testing/two-clusters";

async function releaseFile(space, soak = "10m") {
  const stack = (cluster, ...files) => ({ type: "stack-apply", cluster, namespace: space.name, stack: "app", files });
  const folder = await folderWith({
    "base/a.yaml": stringify(configMap("a", { version: "2" })),
    "own.yaml": stringify(configMap("b", { host: "shop" })),
    "release.yaml": stringify([
      { name: "try", soak, intents: [stack("staging", "base")] },
      { intents: [stack("sandbox", "base", "own.yaml")] },
    ]),
  });
  onTestFinished(() => rm(folder, { recursive: true }));
  return `${folder}/release.yaml`;
}

async function approveFirst(cs) {
  await eventually(async () => expect((await listChanges(cs.developer, {})).items).toHaveLength(1));
  const change = await cs.approve(await cs.read((await listChanges(cs.developer, {})).items[0]));
  cs.work();
  return change;
}

const soaking = async (cs) => cs.until(await approveFirst(cs), { statusDetail: expect.stringContaining("soaks") });

test("a release is planned, followed into its soak, paused, and overtaken", async ({ cs, space }) => {
  const [cli, file] = [await cliFor(cs), await releaseFile(space)];
  const waiting = cli(`propose sequence -f ${file} --reason Release --wait`);
  const [plan, comment] = await Promise.all(["text", "markdown"].map((as) => cli(`plan sequence -f ${file} -o ${as}`)));
  expect(plan.code, plan.stderr).toBe(1);
  expect(plan.stdout.match(/^create .*/gm)).toEqual([
    `create ConfigMap ${space.name}/a, in stage 1 on staging; stage 2 on sandbox`,
    `create ConfigMap ${space.name}/b, in stage 2 on sandbox`,
  ]);
  expect(plan.stdout).toMatch(
    /Stages: +Stage 1 \(try\), with a soak of 10m\n +staging: .*\n +Stage 2\n +sandbox \[production\]: .*\n +It differs from stage 1 on staging in ConfigMap \S+\/b\./,
  );
  expect(comment.stdout).toMatch(/\*\*Stages\*\*\n\n- Stage 1 `\(try\)`, with a soak of `10m`\n {2}- staging: /);
  expect(comment.stdout.match(/<details>/g)).toHaveLength(2);

  await soaking(cs);
  expect((await cli("pause 1")).stdout).toContain("You paused it.");
  const shown = (await cli("changes 1")).stdout;
  expect(shown).toMatch(/10m \[soaking until .*\n.*\n +Stage 2 \[paused\]/);
  expect(await cli("resume 1")).toMatchObject({ code: 0 });

  const manifests = stringify(configMap("a", { version: "3" }));
  await cs.run({ type: "stack-apply", cluster: "staging", namespace: space.name, stack: "app", manifests });
  const { code, stdout, stderr } = await waiting;
  expect(stderr).toMatch(/^Stage 1 \(try\) of 2: staging\n[^]*soaks for 10m/m);
  expect(stdout).toMatch(/overtaken by #2[^]*Stage 2 \[never started\]/);
  expect(code).toBe(18);
});

test("a release that fails says how its revert has ended", async ({ cs, space, proxy, staging }) => {
  const [cli, file] = [await cliFor(cs), await releaseFile(space, "1s")];
  const waiting = cli(`propose sequence -f ${file} --reason Release --on-failure revert --wait`);
  const { stdout: plan } = await cli(`plan sequence -f ${file} --on-failure revert`);
  expect(plan).toMatch(/^on the way back: delete ConfigMap [^]*^Revert: +If it fails or degrades/m);
  proxy.intercept((request) => (isWrite(request) ? { status: 403 } : undefined));
  await approveFirst(cs);
  const { code, stdout } = await waiting;
  expect(stdout).toMatch(/#1 failed: Stage 2, in sandbox[^]*Its revert: #2 succeeded/);
  expect(code).toBe(14);
  expect((await staging.admin.get(space.core("configmaps"))).items.map(({ metadata }) => metadata.name)).not.toContain(
    "a",
  );
});

test("a release that someone cancels is not taken for overtaken", async ({ cs, space }) => {
  const cli = await cliFor(cs);
  const waiting = cli(`propose sequence -f ${await releaseFile(space)} --reason Release --wait --timeout 5m`);
  await soaking(cs);
  expect(await cli("cancel 1")).toMatchObject({ code: 0 });
  expect(await waiting).toMatchObject({ code: 15, stderr: expect.stringContaining("Its soaks take 10m") });
});
