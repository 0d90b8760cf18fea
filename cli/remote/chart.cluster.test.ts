import { rm, writeFile } from "node:fs/promises";
import { beforeAll, expect, inject, onTestFinished } from "vitest";
import { offerRenderer } from "@/sandbox/programs/renderers";
import { chartFiles, configMapTemplate } from "@/testing/chart-files";
import { chartOf, secretTemplate } from "@/testing/charts";
import { folderWith } from "@/testing/cli";
import { admin, test } from "@/testing/cluster-test";
import { helmOn } from "@/testing/helm-releases";
import { cliFor } from "@/testing/remote-cli";

beforeAll(() => offerRenderer("helm"), 300_000);

const written = {
  "values.yaml": { image: { tag: "1" }, size: 1, auth: { password: "" } },
  "templates/settings.yaml": configMapTemplate("settings", { tag: ".Values.image.tag", size: ".Values.size" }),
  "templates/login.yaml":
    "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData:\n  password: {{ quote .Values.auth.password }}\n",
  "templates/NOTES.txt": "Running {{ .Values.image.tag }}.\n",
};
const chart = chartFiles(written);

test("a chart's folder is planned, applied, shown and edited", { timeout: 300_000 }, async ({ cs, space }) => {
  const folder = await folderWith({ ...Object.fromEntries(chart), ".helmignore": "prod.yaml\n" });
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFile(`${folder}/prod.yaml`, "# Production\nauth:\n  password: hunter2-hunter2\n\nsizee: 3\n");
  const cli = await cliFor(cs);
  const stack = `--stack web -n ${space.name} --chart ${folder}`;
  const given = `${stack} --values ${folder}/prod.yaml --set image.tag=1.4`;

  const planned = await cli(`plan ${given}`);
  expect(planned).toMatchObject({ code: 1, stderr: "" });
  expect(planned.stdout).toContain(`${folder}/prod.yaml:5: warning: The chart has no value sizee`);
  const proposed = await cli(`propose ${given} --reason New -o json`);
  expect(await cs.finish(await cs.approve(JSON.parse(proposed.stdout)))).toMatchObject({ status: "succeeded" });
  expect((await admin.get(space.core("configmaps/settings"))).data).toEqual({ tag: "1.4", size: "1" });

  const shown = await cli(`stack web -n ${space.name}`);
  expect(shown.stdout).toMatch(/^Chart: +shop 1\.0\.0, from an upload\nValues: +auth:\n +password: '\(hidden\)'$/m);
  expect(shown.stdout).toMatch(/^Notes: +Running 1\.4\.$/m);
  const values = await cli(`stack web -n ${space.name} --revision 1 --values`);
  expect(JSON.stringify([planned, proposed, shown, values])).not.toContain("hunter2");
  expect(await cli(`plan ${stack} -f -`, values.stdout)).toMatchObject({ code: 0 });

  const moved = await cli(`propose ${stack} -f - --set auth.other=(hidden) --reason Moved`, values.stdout);
  expect(moved).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^--set auth\.other: blocker: .*masked-value/m),
  });
  await writeFile(`${folder}/templates/broken.yaml`, "a: 1\n{{ nothing }}\n");
  expect((await cli(`plan ${stack}`)).stdout).toContain(`${folder}/templates/broken.yaml:2: blocker:`);
});

test(
  "a Helm release is listed, adopted with its masked values, and retired",
  { timeout: 300_000 },
  async ({ cs, space }) => {
    const folder = await folderWith(Object.fromEntries(chart));
    onTestFinished(() => rm(folder, { recursive: true }));
    await helmOn(inject("sandbox").kubeconfig, space.name)("install web", written, { auth: { password: "hunter2" } });
    const cli = await cliFor(cs);
    const run = async (words: string, input?: string) => {
      const { stdout } = await cli(`propose ${words} --stack web -n ${space.name} --reason Adopt -o json`, input);
      expect(await cs.finish(await cs.approve(JSON.parse(stdout)))).toMatchObject({ status: "succeeded" });
    };

    const { stdout: values } = await cli(`releases web -n ${space.name}`);
    expect(values).toBe("auth:\n  password: '(hidden)'\n");
    await run(`--chart ${folder} -f - --take-over`, values);
    expect((await cli(`releases -n ${space.name}`)).stdout).toBe("web: shop 1.0.0, revision 1, deployed, adopted\n");
    await run("helm-retire");
    expect((await admin.get(space.core("secrets"))).items).toMatchObject([{ data: { password: btoa("hunter2") } }]);
  },
);

test(
  "an upgrade is folded unless asked otherwise, and tells what is derived",
  { timeout: 300_000 },
  async ({ cs, space }) => {
    const files = {
      ...Object.fromEntries(
        [..."abc"].map((name) => [`templates/${name}.yaml`, configMapTemplate(name, { v: ".Chart.Version" })]),
      ),
      "templates/login.yaml": secretTemplate("login", { hash: "print .Values.password .Chart.Version | sha256sum" }),
      "templates/NOTES.txt": "Running {{ .Chart.Version }}.",
    };
    await cs.run(await chartOf(space, files, { password: "hunter2-hunter2" }));
    const change = await cs.submit(
      await chartOf(space, { ...files, "Chart.yaml": { version: "1.1.0" } }, { password: "(hidden)" }),
    );
    expect(change.plan.steps.find(({ target }) => target.kind === "Secret").after.data).toEqual({
      hash: "(derived after approval)",
    });
    const cli = await cliFor(cs);

    const { stdout: folded } = await cli(`changes ${change.id}`);
    expect(folded).toMatch(/^chart shop 1\.0\.0 to 1\.1\.0\n/);
    expect(folded).toContain("data.v: 1.0.0 to 1.1.0, on 3 objects");
    expect(folded).toContain("data.hash\n~     (hidden: derived after approval)");
    expect(folded).not.toMatch(/^(update ConfigMap|Notes:)/m);

    await cs.finish(await cs.approve(change));
    const { stdout: whole } = await cli(`changes ${change.id} --unfold`);
    expect(whole.match(/^update ConfigMap/gm)).toHaveLength(3);
    expect(whole).toMatch(/^Notes: +Running 1\.1\.0\.$/m);
    const folder = await folderWith(Object.fromEntries(chartFiles({ ...files, "Chart.yaml": { version: "1.2.0" } })));
    onTestFinished(() => rm(folder, { recursive: true }));
    const planned = await cli(`plan --stack app -n ${space.name} --chart ${folder} --set password=(hidden) --unfold`);
    expect(planned.stdout.match(/^update ConfigMap/gm)).toHaveLength(3);
  },
);
