import { rm, writeFile } from "node:fs/promises";
import { afterAll, expect, test } from "vitest";
import { parse } from "yaml";
import { folderWith } from "@/testing/cli";
import { sequenceDraft } from "./sequence";

const folder = await folderWith({
  "manifests/a.yaml": "a: 1\n",
  "releases, 1/-": "b: 1\n",
  "chart/Chart.yaml": "name: web\nversion: 1.0.0\n",
  "chart/templates/a.yaml": "",
  "releases, 1/base.yaml": "# All of them\nreplicas: 1\nhost: a\n",
});
afterAll(() => rm(folder, { recursive: true }));

const path = `${folder}/releases, 1/release.yaml`;
async function read(content: string | Buffer, flags = {}) {
  await writeFile(path, content);
  return sequenceDraft((name) => ({ filename: [path], ...flags })[name]);
}

const release = `- name: try
  soak: 10m
  intents:
    - &web
      type: stack-apply
      cluster: staging
      namespace: shop
      stack: web
      chart: ../chart
      valuesFiles: base.yaml
- intents:
    - <<: *web
      cluster: eu
      values: |
        # Its own
        replicas: 4
    - { type: stack-apply, namespace: shop, stack: db, files: [../manifests, "-"] }
`;

test("reads a stack's paths from the file's own folder, and leads a finding back to what was written", async () => {
  const { intent, located, needsCluster } = await read(release);
  const [staging, eu, db] = intent.stages.flatMap(({ intents }) => intents);
  expect(staging).toMatchObject({
    chart: { archive: eu.chart.archive },
    values: "# All of them\nreplicas: 1\nhost: a\n",
  });
  expect(parse(eu.values)).toEqual({ replicas: 4, host: "a" });
  expect(db.files.map(({ content }) => content)).toEqual(["a: 1\n", "b: 1\n"]);
  expect([intent.cluster, needsCluster]).toEqual([undefined, `${path}:17: Stage 2, intent 2: It names no cluster.`]);

  const lineOf = (key) => eu.values.split("\n").findIndex((line) => line.startsWith(key)) + 1;
  const at = (file, line?) => located({ part: "2.1", file, line });
  expect([at("values", lineOf("replicas")), at("values", lineOf("host")), at("templates/a.yaml", 3)]).toMatchObject([
    { file: path, line: 16 },
    { file: `${folder}/releases, 1/base.yaml`, line: 3 },
    { file: `${folder}/chart/templates/a.yaml`, line: 3 },
  ]);
});

test("gives the same for the API's intent, and for a file from Windows", async () => {
  const { intent } = await read(release, { cluster: "us" });
  expect(intent.cluster).toBe("us");
  const windows = Buffer.from(`\ufeff---\n${release}---\n`.replaceAll("\n", "\r\n"), "utf16le");
  expect((await read(windows, { cluster: "us" })).intent).toEqual(intent);
  expect((await read(JSON.stringify(intent))).intent).toEqual(intent);
});

const stack = (more: string) => `- intents:\n  - type: stack-apply\n    namespace: a\n    stack: a\n    ${more}\n`;

test.for([
  [release.replace("10m", "10"), ":2: Stage 1 (try), soak: A soak is a whole number and a unit"],
  [release.replace("soak", "sook"), ":2: Stage 1 (try), sook: There is no such field"],
  [release.replace("stack: db", "stack: DB"), ":17: Stage 2, intent 2, stack: "],
  [release.replace("cluster: eu", "cluster:"), ":13: Stage 2, intent 1, cluster: It is empty."],
  [release.replace("base.yaml", "none.yaml"), ":10: Stage 1 (try), intent 1, valuesFiles: Cannot read"],
  [`${release}---\n${release}`, "A second document"],
  [`cluster: eu\nstages: []`, ":1: cluster: --cluster names another"],
  ["# Nothing", "has no stages"],
  ["apiVersion: v1\nkind: ConfigMap", ":1: A file of stages is a list"],
  [stack('files: ""'), ":5: Stage 1, intent 1, files: Give a path"],
  [stack("manifests: deploy/"), 'Give a path as "files"'],
  [stack("chart: ../chart\n    values: prod.yaml"), ":6: Stage 1, intent 1, values: This takes the values themselves"],
  [stack("files: ../manifests\n    valuesFiles: base.yaml"), "Only a chart takes values"],
  [stack("files: missing").repeat(21), "at most 20 stages"],
])("fault %#", async ([content, message]) => {
  await expect(read(content, { cluster: "us" })).rejects.toThrow(message);
});
