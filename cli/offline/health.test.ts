import { rm } from "node:fs/promises";
import { afterAll, expect, test } from "vitest";
import { folderWith, runCli } from "@/testing/cli";
import { reportHealth } from "./health";

const widget = (name: string, status: string) =>
  `apiVersion: example.com/v1\nkind: Widget\nmetadata: {${name}}\nstatus: ${status}\n`;
const settings = { apiVersion: "v1", kind: "ConfigMap", metadata: { namespace: "shop", name: "settings" } };
const folder = await folderWith({
  "widgets.yaml": [
    widget("name: a", "{phase: Failed}"),
    widget("name: a", "{level: 3}"),
    widget("", "{phase: Ready}"),
  ].join("---\n"),
  "rules.yaml": "health: [{kinds: [Widget], healthy: object.status.level == 3}]\n",
  "bad-rules.yaml": "health:\n  - kinds: [Widget]\n    healthy: level == 3\n",
  "values.yaml": "# a chart's\nreplicas: 3\n",
  "empty.yaml": "apiVersion: v1\nkind: List\nitems: []\n",
});
afterAll(() => rm(folder, { recursive: true }));

test("reports on every object in the order given, a repeated and a nameless one too", async () => {
  const input = JSON.stringify({ apiVersion: "v1", kind: "List", items: [settings] });
  const { code, stdout } = await runCli(["health", "-f", "widgets.yaml", "-f", "-", "-o", "json"], {
    cwd: folder,
    input,
  });
  const target = (name) => ({ apiVersion: "example.com/v1", kind: "Widget", name });
  expect(JSON.parse(stdout).items).toEqual([
    { target: target("a"), health: "degraded", detail: "its phase is Failed" },
    { target: target("a"), health: "unknown", detail: "its status does not say how it is doing" },
    { target: target(""), health: "healthy" },
    { target: { apiVersion: "v1", kind: "ConfigMap", ...settings.metadata }, health: "healthy" },
  ]);
  expect(code).toBe(0);
});

test("takes rules from --config, and with --exit-code answers with 1", async () => {
  const { code, stdout } = await runCli(["health", "-f", "widgets.yaml", "--config", "rules.yaml", "--exit-code"], {
    cwd: folder,
  });
  expect(stdout.trimEnd().split("\n")).toEqual([
    expect.stringMatching(/^unknown {6}Widget a: .*field not found: level$/),
    "healthy      Widget a",
    expect.stringMatching(/^unknown {6}Widget \(no name\): /),
  ]);
  expect(code).toBe(1);
});

test.each([
  ["values.yaml", undefined, { findings: [{ line: 2, message: expect.stringContaining("not a Kubernetes object") }] }],
  ["empty.yaml", undefined, { message: "There is no object to look at." }],
  ["widgets.yaml", "bad-rules.yaml", { message: expect.stringMatching(/line 3: .*no variable "level"/) }],
])("refuses %s with the rules %s", async (file, config, problem) => {
  await expect(
    reportHealth({ filename: [`${folder}/${file}`], config: config && `${folder}/${config}` }),
  ).rejects.toMatchObject(problem);
});
