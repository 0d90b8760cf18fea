import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { stringify } from "yaml";
import { singlesOf } from "@/lib/intents/intent";
import { chartArchive, chartFiles } from "@/testing/chart-files";
import { fetcherFor, helm, helmPackage, startRegistry, startRepository } from "@/testing/chart-repositories";
import { makeRepository, scratchFolder, writeFiles, type Files } from "@/testing/git";
import { problem, repositoryWith } from "@/testing/render";
import { newStore } from "@/testing/store";
import { filesOfChart, unpackChart } from "./archive";
import { readValuesFiles, treeAt } from "./git-chart";
import { pinIntent } from "./pin";

vi.setConfig({ testTimeout: 180_000 });

const metadata = (name: string, more = {}) => stringify({ apiVersion: "v2", name, version: "1.0.0", ...more });
const db = (version: string) => chartFiles({ "Chart.yaml": { name: "db", version } });

async function subchartsOf(chart: { archive: string }) {
  return [...(await filesOfChart(chart)).keys()].flatMap((path) => /^charts\/(.*)\/Chart.yaml$/.exec(path)?.[1] ?? []);
}

function inGit(files: Files) {
  const repository = makeRepository();
  const first = repository.commit(files);
  const fetch = fetcherFor({ repositories: [{ url: repository.url }] });
  return { ...repository, first, get: (path = "app") => fetch({ git: repository.url, path }) };
}

test.each([
  ["name: shop\nversion: 1.10\nappVersion: 1.20", { version: "1.10", appVersion: "1.20" }],
  ["name: shop\nversion: 1.0.0\nkeywords: [\n  a,\n]", { version: "1.0.0" }],
  ["\ufeff---\r\nname: shop\r\nversion: '2.0.0'\r\nappVersion:\r\ndependencies:\r\n---\r\n", { version: "2.0.0" }],
])("reads the Chart.yaml %j", async (text, read) => {
  expect(await fetcherFor({})({ archive: await chartArchive({ "Chart.yaml": text }) })).toMatchObject(read);
});

test.each([
  ["name: shop", "Chart.yaml has a fault at version"],
  ["name: shop\n version: 1", "Chart.yaml is not valid YAML at line 2"],
  ["name: shop\nversion:\u00a01\ntype: library", "non-breaking space"],
  ["name: shop\nversion: *a", "at line 2. An alias"],
  ["- shop", "Chart.yaml must be a map"],
  ["name: shop\nversion: 1\ndependencies: [{name: ../db}]", "Chart.yaml has a fault at dependencies.0.name"],
])("refuses the Chart.yaml %j", async (text, said) => {
  const archive = await chartArchive({ "Chart.yaml": text });
  await expect(fetcherFor({})({ archive })).rejects.toMatchObject(problem("invalid-input", said));
});

describe("dependencies", () => {
  const needing = async (dependencies: object[], more = {}) => ({
    archive: await chartArchive({ "Chart.yaml": { dependencies }, ...more }),
  });

  test("come from listed repositories and registries, by their ranges or by the lock that Helm wrote", async () => {
    const [repository, registry] = [await startRepository(db("1.0.0"), db("2.0.0")), await startRegistry("basic")];
    await registry.publish(chartFiles({ "Chart.yaml": { name: "cache" } }));
    const fetch = fetcherFor({ chartRepositories: [repository.entry, registry.entry] });
    const from = { name: "db", repository: `${repository.url}/` };
    const dependencies = [
      { ...from, version: "^1", alias: "old" },
      { ...from, version: "1.x", alias: "same" },
      { ...from, version: ">=1" },
    ];
    const [folder, home] = [scratchFolder(), scratchFolder()];
    writeFiles(folder, { "Chart.yaml": metadata("shop", { dependencies }) });
    const flags = ["--repository-config", join(home, "list"), "--repository-cache", home];
    const { caFile, username, passwordFile } = repository.entry;
    const access = ["--ca-file", caFile, "--username", username, "--password", readFileSync(passwordFile, "utf8")];
    await helm("repo", "add", "stable", repository.url, ...access, ...flags);
    await helm("dependency", "update", folder, ...flags);
    const lock = { "Chart.lock": readFileSync(join(folder, "Chart.lock"), "utf8") };
    await repository.publish(db("1.5.0"), db("3.0.0"));

    expect(await subchartsOf(await fetch(await needing(dependencies, lock)))).toEqual(["db-1.0.0", "db-2.0.0"]);
    const unlocked = await fetch(await needing([...dependencies, { name: "cache", repository: registry.url }]));
    expect(await subchartsOf(unlocked)).toEqual(["cache-1.0.0", "db-1.5.0", "db-3.0.0"]);
    await expect(fetch(await needing([{ ...from, version: "^3" }], lock))).rejects.toMatchObject(
      problem("invalid-input", "The dependency db: Chart.lock has no version of it that fits ^3"),
    );
  });

  test("are not fetched if the chart holds them, nor from a repository that is not listed for the place", async () => {
    const { url, entry, requests } = await startRepository(db("1.0.0"));
    const fetch = fetcherFor({ chartRepositories: [{ ...entry, namespaces: ["bank"] }] });
    const dependencies = [{ name: "db", repository: url }];
    const whole = await needing(dependencies, { "charts/db/Chart.yaml": {} });
    expect(await fetch(whole)).toMatchObject(whole);
    await expect(fetch(await needing(dependencies))).rejects.toMatchObject(
      problem("forbidden", `The dependency db: ${url} is not listed`),
    );
    expect(requests).toEqual([]);
  });

  test.each([
    [undefined, "It is not in charts/"],
    ["@stable", "is no https://, oci:// or file:// address"],
    ["file://../db", "Only a chart in Git"],
  ])("of an upload cannot come from %s", async (repository, said) => {
    const source = await needing([{ name: "db", repository }]);
    await expect(fetcherFor({})(source)).rejects.toMatchObject(problem("invalid-input", said));
  });

  const on = (name: string, path: string, version = "1.x") => ({
    dependencies: [{ name, version, repository: `file://${path}` }],
  });

  test("come from other folders of the same commit", async () => {
    const { get, commit } = inGit({
      "app/Chart.yaml": metadata("shop", on("db", "../lib/db")),
      "lib/db/Chart.yaml": metadata("db", on("common", "../common/")),
      "lib/common/Chart.yaml": metadata("common"),
    });
    const first = await get();
    expect(await subchartsOf(first)).toEqual(["db-1.0.0", "db-1.0.0/charts/common-1.0.0"]);
    commit({ "unrelated.txt": "a" });
    expect(await get()).toEqual(first);
    commit({ "lib/common/values.yaml": "a: 1" });
    expect((await get()).digest).not.toBe(first.digest);
  });

  test.each([
    [on("db", "../../db"), "file://../../db leaves the repository"],
    [on("db", "/db"), "file:///db leaves the repository"],
    [on("shop", "."), "The chart at app depends on itself"],
    [on("db", "../db", "2.x"), "holds db 1.0.0, and 2.x is asked for"],
  ])("in Git cannot be %j", async (dependencies, said) => {
    const { get } = inGit({ "app/Chart.yaml": metadata("shop", dependencies), "db/Chart.yaml": metadata("db") });
    await expect(get()).rejects.toMatchObject(problem("invalid-input", said));
  });
});

describe("a chart in Git", () => {
  test("has the files that Helm would package", async () => {
    const rules = ["# notes", "*.bak", "ci/", "/top.txt", "docs/*.md", " v[0-9].txt\r", "[^a-y]?.cfg", "a\\*", "kept/"];
    const names = `a.bak files/b.bak c.BAK ci/a.yaml files/ci/a top.txt files/top.txt docs/a.md docs/more/a.md
      files/docs/a.md v1.txt vx.txt z1.cfg b1.cfg a* ab kept templates/.swap templates/a.yaml .hidden`.split(/\s+/);
    const files = chartFiles({
      ".helmignore": rules.join("\n"),
      ...Object.fromEntries(names.map((name) => [name, ""])),
    });
    const packaged = await unpackChart(readFileSync(await helmPackage(files)));
    const ours = await filesOfChart(await inGit(Object.fromEntries(files)).get("."));
    expect([...ours.keys()].sort()).toEqual([...packaged.keys()].sort());
    expect(ours.size).toBe(12);
  });

  test("follows a link to a file in the repository, and unpacks a committed subchart", async () => {
    const { get } = inGit({
      "app/Chart.yaml": metadata("shop", { dependencies: [{ name: "db" }] }),
      "app/values.yaml": { link: "../shared.yaml" },
      "app/charts/db-1.0.0.tgz": readFileSync(await helmPackage(db("1.0.0"))),
      "app/.helmignore": `${"*a".repeat(40)}b`,
      [`app/${"a".repeat(200)}`]: "",
      "shared.yaml": "size: 1",
    });
    const chart = await get("app/Chart.yaml");
    expect(String((await filesOfChart(chart)).get("values.yaml"))).toBe("size: 1");
    expect(await subchartsOf(chart)).toEqual(["db-1.0.0"]);
  });

  test.each<[Files, string]>([
    [{ "app/Chart.yaml": null }, "There is no Chart.yaml at app. There are charts at other."],
    [{ "app/a": { link: "../../outside" } }, "app/a is a link that does not lead to a file in the repository"],
    [{ "app/.helmignore": "a\n**/b" }, '"**", which Helm does not take, at line 2'],
    [{ "app/.helmignore": "*.yaml" }, "app/.helmignore leaves out Chart.yaml"],
  ])("is refused with %j", async (files, said) => {
    const { get } = inGit({ "app/Chart.yaml": metadata("shop"), "other/Chart.yaml": metadata("other"), ...files });
    await expect(get()).rejects.toMatchObject(problem("invalid-input", said));
  });

  test("takes values files from the root or from its folder, and never guesses which", async () => {
    const { folder, first } = inGit({
      "app/prod.yaml": "a",
      "env/eu.yaml": "b",
      "app/both.yaml": "c",
      "both.yaml": "d",
    });
    const read = async (...names: string[]) => readValuesFiles(await treeAt(join(folder, ".git"), first), "app", names);
    expect(await read("prod.yaml", "env/eu.yaml", "app/both.yaml")).toEqual([
      { path: "app/prod.yaml", content: "a" },
      { path: "env/eu.yaml", content: "b" },
      { path: "app/both.yaml", content: "c" },
    ]);
    await expect(read("both.yaml")).rejects.toMatchObject(problem("invalid-input", "Write app/both.yaml for"));
    await expect(read("dev.yaml")).rejects.toMatchObject(problem("invalid-input", "has app/both.yaml, app/prod.yaml."));
  });

  test.each(["app", "."])("is not taken for plain manifests at %s", async (path) => {
    const { render } = repositoryWith({ "app/Chart.yaml": metadata("shop"), "app/templates/a.yaml": "{{ . }}" });
    await expect(render({ path })).rejects.toMatchObject(
      problem("invalid-input", "app is a Helm chart. Request it as `chart`"),
    );
  });
});

test.for(["source", "chart"])("a sequence gets one commit of a %s, where its stacks may use it", async (origin) => {
  const { url, commit } = makeRepository();
  commit({ "source/a.yaml": "kind: A", "chart/Chart.yaml": metadata("app") });
  const { store, dataDir } = await newStore();
  // It is asked for each stack, so the branch moves between any two.
  function config() {
    commit({});
    return { repositories: [{ url, clusters: ["a", "b"] }], chartRepositories: [] };
  }
  const stack = { type: "stack-apply", namespace: "n", stack: "s", [origin]: { git: url, ref: "HEAD", path: origin } };
  async function commitsFor(...clusters: string[]) {
    const stages = clusters.map((cluster) => ({ intents: [{ ...stack, cluster }] }));
    const pinned = await pinIntent({ config, store, dataDir }, { type: "sequence", stages });
    return singlesOf(pinned).map((one) => one.pinned.commit);
  }
  const [first, second] = await commitsFor("a", "b");
  expect(second).toBe(first);
  expect(await commitsFor("a")).not.toEqual([first]);
  await expect(commitsFor("a", "c")).rejects.toMatchObject(problem("forbidden", "is not listed for"));
});
