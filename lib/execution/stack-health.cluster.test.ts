import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { listAudit } from "@/lib/db/audit-list";
import { startNotifier } from "@/lib/notifications/notifier";
import { checkStackDrift, getStack, listStacks } from "@/lib/services/stacks/describe";
import { admin, installKind, newSpace, test, type Space } from "@/testing/cluster-test";
import { eventually, type Installation } from "@/testing/installation";
import { workload } from "@/testing/objects";
import { signingSecret, startReceiver } from "@/testing/receiver";
import { applied, configMap, idOf, job, object, stackOf } from "@/testing/stacks";

const check = (cs: Installation, space: Space) => checkStackDrift(cs.viewer, idOf(space));
/** With no check asked for. */
const comesTo = (cs: Installation, space: Space, wanted: object) =>
  eventually(async () => expect(await getStack(cs.viewer, idOf(space))).toMatchObject(wanted), 25_000);
const checksAs = (cs: Installation, space: Space, wanted: object) =>
  eventually(async () => expect(await check(cs, space)).toMatchObject(wanted));

async function told(cs: Installation, action: string, { actor } = cs.viewer, filter = {}) {
  const { items } = await listAudit(cs.app.store, actor, { limit: 50, action: [action], ...filter });
  return items.map(({ details }) => details.summary).reverse();
}

const down = () => ({ status: 503 });

test("follows a rollout by itself, and is degraded once its objects are deleted", async ({ cs, space }) => {
  await cs.configure({ execution: { faultGrace: "1s" } });
  const web = (image?: string) => stackOf(space, [workload("Deployment", "web", {}, image), configMap("settings")]);
  await applied(cs, web("app:broken"));
  await comesTo(cs, space, { health: "degraded", healthDetail: expect.stringMatching(/^Deployment .*Pull/) });
  await applied(cs, web());
  expect((await getStack(cs.viewer, idOf(space))).healthDetail ?? "").not.toContain("Pull");
  await comesTo(cs, space, { health: "healthy", ailing: [] });

  await admin.delete(space.apps("deployments/web"));
  await admin.delete(space.core("configmaps/settings"));
  expect(await check(cs, space)).toMatchObject({
    health: "degraded",
    healthDetail: `ConfigMap ${space.name}/settings: it is missing from the cluster. 1 more object is degraded.`,
    ailing: [{ missing: true }, { target: { name: "web" }, missing: true }],
  });
  expect((await listStacks(cs.viewer, {})).items).toMatchObject([{ health: "degraded" }]);
});

test("does not miss a Job that cleaned itself up, or an object that it only kept", async ({ cs, space }) => {
  const once = job("once", undefined, { ttlSecondsAfterFinished: 3600 });
  await applied(cs, stackOf(space, [once, configMap("kept")]));
  await applied(cs, stackOf(space, [once, configMap("new")], { prune: false }));
  await admin.delete(space.path("batch/v1", "jobs/once?propagationPolicy=Background"));
  await admin.delete(space.core("configmaps/kept"));
  expect(await check(cs, space)).toMatchObject({ health: "healthy", objectCount: 3 });
});

test("is unknown while the cluster is away or an object cannot be read", async ({ cs, space, proxy }) => {
  await applied(cs, stackOf(space, [configMap("a")]));
  await cs.stopWorkers();
  expect(await check(cs, space)).toMatchObject({ health: "healthy" });
  proxy.intercept(down);
  expect(await check(cs, space)).toMatchObject({ health: "unknown", ailing: [] });
  proxy.intercept(({ url }) => (url.includes("/configmaps/a") ? { status: 403 } : undefined));
  await checksAs(cs, space, { health: "unknown", ailing: [{ detail: expect.stringContaining("cannot be read") }] });
});

test("goes by the operator's rule for a kind", async ({ cs, space }) => {
  const group = `${space.name}.example.com`;
  await installKind(group, "Boiler", "boilers");
  await applied(cs, stackOf(space, [object(`${group}/v1`, "Boiler", "one", { spec: { degrees: 120 } })]));
  await cs.configure({
    execution: { faultGrace: "1s" },
    health: [{ kinds: ["Boiler"], healthy: "true", degraded: "object.spec.degrees > 100" }],
  });
  await checksAs(cs, space, { health: "degraded", healthDetail: expect.stringContaining("health rule") });
});

test("an object that waits for good is degraded after the deadline", async ({ cs, space }) => {
  const resources = { requests: { storage: "1Gi" } };
  const spec = { accessModes: ["ReadWriteOnce"], volumeName: "absent", resources };
  await applied(cs, stackOf(space, [object("v1", "PersistentVolumeClaim", "data", { spec })]));
  expect(await check(cs, space)).toMatchObject({ health: "progressing" });
  await cs.configure({ execution: { rolloutDeadline: "1s" } });
  await checksAs(cs, space, { health: "degraded", healthDetail: expect.stringContaining("not yet bound") });
});

test("tells of drift once, and again for other drift or after it was put right", async ({ cs, space, proxy }) => {
  const stack = (other: string) => stackOf(space, [configMap("a", { x: "1", y: "1" }), configMap("b", { other })]);
  const edit = (data: object) => admin.patch(space.core("configmaps/a?fieldManager=kubectl-edit"), { data });
  const differs = (key: string) => `ConfigMap ${space.name}/a differs in data.${key}.`;
  await applied(cs, stack("1"));
  await edit({ x: "2" });
  await Promise.all([check(cs, space), check(cs, space), check(cs, space)]);
  proxy.intercept(down);
  expect(await check(cs, space)).toMatchObject({ drift: { state: "unknown" } });
  proxy.intercept(undefined);
  await checksAs(cs, space, { drift: { state: "drifted" } });
  expect(await told(cs, "stack.drifted")).toEqual([differs("x")]);

  await edit({ x: "3", y: "2" });
  await check(cs, space);
  await edit({ x: "1" });
  await check(cs, space);
  await edit({ x: "2" });
  await check(cs, space);
  expect(await told(cs, "stack.drifted")).toEqual(["x", "y", "x"].map(differs));

  // No check sees the stack in sync between the restore and the edit.
  await applied(cs, { type: "stack-apply", ...idOf(space), revision: { number: 1 }, restore: true, takeOver: true });
  await edit({ y: "2" });
  await check(cs, space);
  expect(await told(cs, "stack.drifted")).toEqual(["x", "y", "x", "y"].map(differs));
});

test("tells of a turn to degraded once, and again only after a recovery", async ({ cs, space, proxy }) => {
  const group = `${space.name}.example.com`;
  await installKind(group, "Boiler", "boilers");
  await cs.configure({ execution: { faultGrace: "1s" } });
  await applied(cs, stackOf(space, [object(`${group}/v1`, "Boiler", "one", { spec: {} })]));
  async function turns(phase: string, health: string) {
    await admin.patch(space.path(`${group}/v1`, "boilers/one"), { status: { phase } });
    await checksAs(cs, space, { health });
  }
  await turns("Failed", "degraded");
  await turns("Restarting", "progressing");
  await turns("Failed", "degraded");
  proxy.intercept(down);
  await checksAs(cs, space, { health: "unknown" });
  proxy.intercept(undefined);
  await turns("Failed", "degraded");
  const news = `Boiler ${space.name}/one: its phase is Failed.`;
  expect(await told(cs, "stack.degraded")).toEqual([news]);
  await turns("Ready", "healthy");
  await turns("Failed", "degraded");
  expect(await told(cs, "stack.degraded")).toEqual([news, news]);
});

test("an object that a running change has deleted is not missing", async ({ cs, space, proxy }) => {
  const frozen = (value: string) => ({ ...configMap("a", { value }), immutable: true });
  await applied(cs, stackOf(space, [frozen("1")]));
  let during;
  proxy.intercept(async ({ method, url }) => {
    if (method !== "PATCH" || url.includes("dryRun")) return;
    proxy.intercept(undefined);
    during = await check(cs, space);
  });
  await applied(cs, stackOf(space, [frozen("2")], { replace: true }));
  expect(during.health).not.toBe("degraded");
  expect([await told(cs, "stack.degraded"), await told(cs, "stack.drifted")]).toEqual([[], []]);
});

test("its news has no Secret's value, and reaches only those who may see all of it", async ({ cs, space }) => {
  const [remote, other] = [await startReceiver(), await newSpace()];
  onTestFinished(remote.stop);
  for (const name of ["hook", "chat", "narrow"])
    await writeFile(join(cs.app.settings.dataDir, name), `${remote.url}/${name}/`);
  await writeFile(join(cs.app.settings.dataDir, "key"), signingSecret);
  const receivers = [
    {
      name: "hook",
      format: "webhook",
      urlFile: "hook",
      secretFile: "key",
      events: ["stack.drifted", "stack.degraded"],
    },
    { name: "chat", format: "slack", urlFile: "chat" },
    { name: "narrow", format: "slack", urlFile: "narrow", namespaces: [space.name] },
  ];
  await cs.configure({ notifications: { receivers } });
  const secret = object("v1", "Secret", "db", { stringData: { key: "hidden-old" } });
  await applied(cs, stackOf(space, [secret, configMap("far", undefined, { namespace: other.name })]));
  await admin.patch(space.core("secrets/db?fieldManager=kubectl-edit"), { stringData: { key: "hidden-new" } });
  await admin.delete(other.core("configmaps/far"));
  await check(cs, space);

  const notifier = startNotifier(cs.app, { pollMs: 10 });
  const chat = () => remote.at("chat").flatMap(({ json }) => (json.text.startsWith("Stack") ? json.text : []));
  await eventually(() => expect([remote.at("hook").length, chat().length]).toEqual([2, 2])).finally(notifier.stop);
  const hooks = Object.fromEntries(remote.at("hook").map(({ json }) => [json.type, json.data]));
  expect(hooks["stack.drifted"].detail).toContain(`Secret ${space.name}/db differs in data.key`);
  expect(hooks["stack.degraded"]).toEqual({
    stack: { ...idOf(space), revision: 1 },
    clusters: [{ name: "sandbox" }],
    actor: null,
    detail: `ConfigMap ${other.name}/far: it is missing from the cluster.`,
    url: `${cs.app.settings.url}/stacks/sandbox/${space.name}/app`,
  });
  expect(chat()).toContain(`Stack ${space.name}/app has drifted (sandbox)`);
  expect(remote.at("narrow")).toEqual([]);
  const trail = await listAudit(cs.app.store, cs.admin.actor, { limit: 50 });
  // Base64 of "hidden".
  expect(JSON.stringify([remote.received, trail])).not.toMatch(/hidden-|aGlkZGVu/);

  const counts = [
    [cs.viewer],
    [cs.viewer, { namespace: other.name }],
    [cs.viewer, { namespace: "else" }],
    [cs.guest],
    [cs.nobody],
  ].map(async ([who, filter]) => (await told(cs, "stack.degraded", who, filter)).length);
  expect(await Promise.all(counts)).toEqual([1, 1, 0, 0, 0]);
});

test("a stack that has never been looked at, as after an upgrade, is looked at", async ({ cs, space }) => {
  await applied(cs, stackOf(space, [configMap("a")]));
  await cs.stopWorkers();
  await cs.app.store.client.stack.updateMany({ data: { health: null, healthDueAt: new Date(0) } });
  expect(await getStack(cs.viewer, idOf(space))).toMatchObject({ health: "unknown", ailing: [] });
  cs.work();
  await comesTo(cs, space, { health: "healthy" });
});
