import { beforeAll, expect } from "vitest";
import { parse } from "yaml";
import { getRevision, getStack } from "@/lib/services/stacks/describe";
import { offerRenderer } from "@/sandbox/programs/renderers";
import { chartOf, secretIn, secretTemplate } from "@/testing/charts";
import { admin, codes, newSpace, test } from "@/testing/cluster-test";
import { makeRepository } from "@/testing/git";
import { email, grantsWith } from "@/testing/installation";
import { applied, configMap, driftOf, effects, idOf, object, stackOf, web } from "@/testing/stacks";

beforeAll(() => offerRenderer("helm"), 300_000);

const promotion = (from, to, more = {}) => ({
  type: "stack-apply",
  ...idOf(to),
  promote: { from: idOf(from), ...more },
});
const image = (tag) => `registry.example.com/app:${tag}`;
const app = (tag, replicas) => web({ image: image(tag) }, {}, { replicas });
const login = (stringData) => object("v1", "Secret", "login", { stringData });
const settingsIn = async (space) => (await admin.get(space.core("configmaps/settings"))).data;
const baseOf = async (cs, space) => (await getStack(cs.admin, idOf(space))).revisions[0].promoted?.revision;
const imageAt = "spec.template.spec.containers[name: app].image";

async function running(space) {
  const { spec } = await admin.get(space.apps("deployments/web"));
  return [spec.template.spec.containers[0].image, spec.replicas];
}

test("production gets staging's image and keeps its replicas, and a rollback restores the base", async ({
  cs,
  space,
}) => {
  const staging = await newSpace();
  await applied(cs, stackOf(staging, [app(1, 1)]));
  const { manifests } = stackOf(space, [app(1, 4)]);
  await applied(cs, stackOf(space, manifests.replace("replicas: 4", "replicas: 4 # Black Friday")));
  await applied(cs, stackOf(staging, [app(2, 1)]));

  const change = await cs.submit(promotion(staging, space));
  expect(change.title).toBe(`Promote revision 2 of ${staging.name}/app to stack ${space.name}/app`);
  expect(change.plan.promotion).toEqual({
    from: idOf(staging),
    revision: 2,
    base: { revision: 1, found: "closest" },
    kept: [{ subject: "Deployment/web", path: "spec.replicas", source: 1, target: 4 }],
    conflicts: [],
  });
  // What was reviewed runs, though the source moves on.
  await applied(cs, stackOf(staging, [app(3, 1)]));
  expect((await cs.finish(await cs.approve(change))).status).toBe("succeeded");
  expect(await running(space)).toEqual([image(2), 4]);
  const { files } = await getRevision(cs.admin, { ...idOf(space), number: 2 });
  expect(files[0].content).toContain("replicas: 4 # Black Friday");

  await applied(cs, stackOf(space, [app(2, 5)]));
  expect(await baseOf(cs, space)).toBe(2);
  const second = await applied(cs, promotion(staging, space));
  expect(second.plan.promotion.base).toEqual({ revision: 2, found: "promoted" });
  expect(await cs.plan(promotion(staging, space))).toMatchObject({ changesNothing: true });

  await applied(cs, { type: "stack-apply", ...idOf(space), revision: { number: 3 } });
  expect([await running(space), await baseOf(cs, space)]).toEqual([[image(2), 5], 2]);
  await applied(cs, promotion(staging, space));
  expect(await running(space)).toEqual([image(3), 5]);
  await applied(cs, { type: "stack-apply", ...idOf(space), revision: { number: 1 } });
  expect(await baseOf(cs, space)).toBeUndefined();
});

test("what both have changed blocks until it is settled, and is not asked again", async ({ cs, space }) => {
  const staging = await newSpace();
  await applied(cs, stackOf(staging, [app(1, 1), configMap("old")]));
  await applied(cs, { type: "stack-apply", ...idOf(space), revision: { number: 1, of: idOf(staging) } });
  await applied(cs, stackOf(space, [app("1-fix", 4), configMap("old")]));
  await applied(cs, stackOf(staging, [app(2, 2), configMap("new")]));

  const [ofReplicas, ofImage] = ["spec.replicas", imageAt].map((path) => `Deployment/web:${path}`);
  const open = await cs.plan(promotion(staging, space, { keep: [ofReplicas] }));
  expect(open.findings).toMatchObject([{ code: "promotion-conflict", severity: "blocker", path: ofImage }]);
  await expect(cs.submit(promotion(staging, space))).rejects.toMatchObject({ code: "blocked" });

  const { plan } = await applied(cs, promotion(staging, space, { keep: [ofReplicas], take: [ofImage] }));
  expect(effects(plan).sort()).toEqual(["create ConfigMap new", "delete ConfigMap old", "update Deployment web"]);
  expect(plan.promotion.conflicts).toMatchObject([
    { name: ofImage, base: image(1), source: image(2), target: image("1-fix"), settled: "source" },
    { name: ofReplicas, base: 1, source: 2, target: 4, settled: "target" },
  ]);
  expect(await running(space)).toEqual([image(2), 4]);
  expect((await cs.plan(promotion(staging, space))).promotion.conflicts).toEqual([]);
});

test("a count that a request has scaled the target to is its own", async ({ cs, space }) => {
  const staging = await newSpace();
  await applied(cs, stackOf(staging, [app(1, 1)]));
  await applied(cs, promotion(staging, space));
  await applied(cs, { type: "scale", namespace: space.name, kind: "deploy", name: "web", replicas: 4 });
  await applied(cs, stackOf(staging, [app(2, 1)]));
  const { plan } = await applied(cs, promotion(staging, space));
  expect(plan.promotion.kept).toMatchObject([{ path: "spec.replicas", source: 1, target: 4 }]);
  expect(await running(space)).toEqual([image(2), 4]);
  expect(await driftOf(cs, space)).toMatchObject({ state: "in-sync" });
});

test("a promotion goes stale when the target gets another revision, even one that writes nothing", async ({
  cs,
  space,
}) => {
  const staging = await newSpace();
  await applied(cs, stackOf(staging, [configMap("settings", { v: "1" })]));
  await applied(cs, promotion(staging, space));
  await applied(cs, stackOf(staging, [configMap("settings", { v: "2" })]));
  const change = await cs.submit(promotion(staging, space));
  await applied(
    cs,
    stackOf(space, `# Ask Ada first.\n${stackOf(space, [configMap("settings", { v: "1" })]).manifests}`),
  );
  expect((await cs.finish(await cs.approve(change))).status).toBe("stale");
});

test("Secrets stay the target's unless asked for, and the source is hidden from who has no grant on it", async ({
  cs,
  space,
}) => {
  const staging = await newSpace();
  const settings = (v, host) => configMap("settings", { v, host });
  await applied(cs, stackOf(staging, [settings("1", "staging.internal"), login({ password: "stage-1" })]));
  await applied(cs, stackOf(space, [settings("1", "shop.example"), login({ password: "prod", own: "mine" })]));
  await applied(cs, stackOf(staging, [settings("2", "staging.internal"), login({ password: "stage-2", key: "k" })]));
  await expect(cs.plan(promotion(staging, space), cs.guest)).rejects.toMatchObject({ code: "forbidden" });

  const change = await cs.submit(promotion(staging, space));
  expect(codes(change.plan)).toEqual(["warning secrets-withheld"]);
  expect(change.plan.promotion.kept.map(({ path, source, target }) => [path, source, target]).sort()).toEqual([
    ["data.host", "staging.internal", "shop.example"],
    ["data.key", "(hidden)", undefined],
    ["data.own", undefined, "(hidden)"],
    ["data.password", "(hidden)", "(hidden)"],
  ]);
  const approved = await cs.approve(change, cs.shopkeeper);
  expect(approved.plan.promotion.hidesSource).toBe(true);
  expect(JSON.stringify(approved)).not.toContain("staging.internal");
  expect((await cs.finish(change)).status).toBe("succeeded");
  expect(await settingsIn(space)).toEqual({ v: "2", host: "shop.example" });
  expect(await secretIn(space)).toEqual({ password: "prod", own: "mine" });

  const asked = await cs.submit(promotion(staging, space, { secrets: true }));
  expect(codes(asked.plan)).toContain("warning secrets-copied");
  expect(JSON.stringify(asked)).not.toMatch(new RegExp(`stage-2|${btoa("stage-2")}`));
  await expect(cs.approve(asked, cs.shopkeeper)).rejects.toMatchObject({ code: "not-found" });
  expect((await cs.finish(await cs.approve(asked))).status).toBe("succeeded");
  expect(await secretIn(space)).toEqual({ password: "stage-2", key: "k", own: "mine" });
});

test("a target that does not exist gets a copy, whose Secrets take an approver of both", async ({ cs, space }) => {
  const staging = await newSpace();
  const inStaging = configMap("settings", { v: "1" }, { namespace: staging.name });
  await applied(cs, stackOf(staging, [inStaging, login({ password: "stage" })]));
  const bare = await cs.plan(promotion(staging, space, { secrets: false }));
  expect([effects(bare), codes(bare)]).toEqual([["create ConfigMap settings"], ["warning secrets-withheld"]]);

  const watcher = { role: "viewer", users: [email("guest")], namespaces: [staging.name] };
  await cs.configure({ grants: [...grantsWith(space.name), watcher] });
  await expect(cs.plan(promotion(staging, space), await cs.as("guest"))).rejects.toMatchObject({ code: "forbidden" });

  const change = await cs.submit(promotion(staging, space));
  expect(codes(change.plan)).toEqual(["warning secrets-copied"]);
  await expect(cs.approve(change, cs.shopkeeper)).rejects.toMatchObject({ code: "not-found" });
  expect((await cs.finish(await cs.approve(change))).status).toBe("succeeded");
  expect([await settingsIn(space), await secretIn(space)]).toEqual([{ v: "1" }, { password: "stage" }]);

  await expect(cs.plan(promotion(staging, space, { revision: 9 }))).rejects.toThrow(/has no revision 9/);
  await expect(cs.plan(promotion({ name: "nowhere" }, space))).rejects.toThrow(/does not exist/);
  await expect(cs.plan(promotion(space, space))).rejects.toThrow(/to itself/);
});

const chart = (version) => ({
  "Chart.yaml": `apiVersion: v2\nname: app\nversion: ${version}\n`,
  "templates/secret.yaml": secretTemplate("login", { password: ".Values.password" }),
  "templates/settings.yaml": `apiVersion: v1
kind: ConfigMap
metadata: { name: settings }
data: { chart: {{ .Chart.Version }}, tag: {{ .Values.tag }}, host: {{ .Values.host }} }
`,
});

test("a chart's version and values are merged, and masked values stay the target's", async ({ cs, space }) => {
  const staging = await newSpace();
  await applied(cs, await chartOf(staging, chart("1.0.0"), { tag: "v1", host: "staging", password: "stage-1" }));
  const own = "tag: v1\n# Public.\nhost: shop\npassword: prod-secret\n";
  await applied(cs, await chartOf(space, chart("1.0.0"), own));
  await applied(cs, await chartOf(staging, chart("1.1.0"), { tag: "v2", host: "staging", password: "stage-2" }));

  const change = await applied(cs, promotion(staging, space));
  expect(codes(change.plan)).not.toContain("warning secrets-copied");
  expect(change.plan.promotion.kept).toEqual([
    { subject: "values", path: "host", source: "staging", target: "shop" },
    { subject: "values", path: "password", source: "(hidden)", target: "(hidden)" },
  ]);
  expect(change.plan.chart.values).toContain("# Public.");
  expect(parse(change.plan.chart.values)).toEqual({ tag: "v2", host: "shop", password: "(hidden)" });
  expect(await settingsIn(space)).toEqual({ chart: "1.1.0", tag: "v2", host: "shop" });
  expect(await secretIn(space)).toEqual({ password: "prod-secret" });

  await applied(cs, await chartOf(space, chart("1.1.1"), change.plan.chart.values));
  await applied(cs, await chartOf(staging, chart("2.0.0"), { tag: "v3", host: "staging", password: "stage-2" }));
  expect((await cs.plan(promotion(staging, space))).promotion.conflicts).toMatchObject([
    { name: "chart", base: "app 1.1.0", source: "app 2.0.0", target: "app 1.1.1" },
  ]);
  const asked = await applied(cs, promotion(staging, space, { keep: ["chart"], secrets: true }));
  expect(codes(asked.plan)).toContain("warning secrets-copied");
  expect(JSON.stringify([change, asked])).not.toMatch(/stage-2|prod-secret/);
  expect(await settingsIn(space)).toEqual({ chart: "1.1.1", tag: "v3", host: "shop" });
  expect(await secretIn(space)).toEqual({ password: "stage-2" });

  const plain = await newSpace();
  await applied(cs, stackOf(plain, [configMap("settings")]));
  for (const mixed of [promotion(staging, plain), promotion(plain, space)])
    expect(codes(await cs.plan(mixed))).toEqual(["blocker not-promotable"]);
});

test("values files in Git become one text, which shows no alias of a secret, and the plan says that Git is behind", async ({
  cs,
  space,
}) => {
  const staging = await newSpace();
  const { url, commit } = makeRepository();
  await cs.configure({ repositories: [{ url }] });
  const values = (tag, host) =>
    `tag: ${tag}\nhost: ${host}\npassword: ${host}-secret\ntoken: &p ${host}-token\nagain: *p\n`;
  const using = (where, file) => ({
    type: "stack-apply",
    ...idOf(where),
    chart: { git: url, path: "app", valuesFiles: [file] },
  });
  const files = Object.entries(chart("1.0.0")).map(([path, text]) => [`app/${path}`, text]);
  commit({ ...Object.fromEntries(files), "staging.yaml": values("v1", "staging"), "shop.yaml": values("v1", "shop") });
  await applied(cs, using(staging, "staging.yaml"));
  await applied(cs, using(space, "shop.yaml"));
  commit({ "staging.yaml": values("v2", "staging") });
  await applied(cs, using(staging, "staging.yaml"));

  const change = await applied(cs, promotion(staging, space));
  expect(codes(change.plan)).toContain("warning other-manager");
  expect(JSON.stringify(change)).not.toMatch(/(staging|shop)-(secret|token)/);
  expect(change.plan.chart.source).toEqual({ git: url, ref: "HEAD", path: "app" });
  expect(await settingsIn(space)).toEqual({ chart: "1.0.0", tag: "v2", host: "shop" });
  expect(await secretIn(space)).toEqual({ password: "shop-secret" });
});
