import { beforeAll, expect } from "vitest";
import { operatorGroup } from "@/lib/config/schema";
import { claim } from "@/lib/db/queue";
import { transaction } from "@/lib/db/store";
import { findUser, saveUser } from "@/lib/db/users";
import { amendChange } from "@/lib/services/changes/amend";
import { breakGlass } from "@/lib/services/changes/approve";
import { rejectChange, withdrawChange } from "@/lib/services/changes/control";
import { listChanges } from "@/lib/services/changes/read";
import { openApp } from "@/lib/services/web/open-app";
import { offerRenderer } from "@/sandbox/programs/renderers";
import { admin, test as clusterTest, writesThrough } from "@/testing/cluster-test";
import { configMap, makeRepository } from "@/testing/git";
import { email, eventually } from "@/testing/installation";
import { listRepositories, listTracked } from "./list";
import { lookAt, startTracker } from "./tracker";

beforeAll(() => offerRenderer("kustomize"), 300_000);

/** A repository whose folder `app` the stack of that name tracks. The tracker looks only when asked. */
const test = clusterTest.extend({
  git: async ({ cs, space }, provide) => {
    const repository = makeRepository();
    const source = { git: repository.url, ref: "main", path: "app" };
    const stack = { cluster: "sandbox", namespace: space.name, stack: "app" };
    const track = (changes = {}, more = {}) =>
      cs.configure({
        ...more,
        repositories: [{ url: repository.url, namespaces: [space.name] }],
        tracked: [{ ...stack, ...source, owner: email("developer"), ...changes }],
      });
    await track();
    const state = async (who = cs.viewer) => (await listTracked(who, { cluster: "sandbox" })).items[0];
    await provide({
      ...repository,
      track,
      state,
      source,
      intent: { type: "stack-apply", ...stack, source },
      set: (value, by?) => repository.commit({ "app/a.yaml": configMap("a", value) }, by),
      value: async (name = "a") => (await admin.get(space.core(`configmaps/${name}`))).data.value,
      look: (app = cs.app) => lookAt(app, app.config().tracked[0]).then(() => state()),
      latest: async () => cs.read({ id: (await state()).changeId! }),
      statuses: async () => (await listChanges(cs.admin, {})).items.map(({ status }) => status).reverse(),
    });
  },
});

test("applies a plain folder as it was approved, wherever the ref moves afterwards", async ({ cs, git }) => {
  git.commit({ "app/more/b.yaml": configMap("b") });
  git.set("reviewed");
  const change = await cs.approved(git.intent);
  git.commit({ "app/a.yaml": configMap("a", "later"), "app/more/b.yaml": null });
  expect((await cs.finish(change)).status).toBe("succeeded");
  expect([await git.value("a"), await git.value("b")]).toEqual(["reviewed", "1"]);
});

test("naming a Git source for the same objects is a change, and naming it again is none", async ({ cs, git }) => {
  git.set("1");
  const { source, ...stack } = git.intent;
  await cs.run({ ...stack, manifests: configMap("a", "1") });
  const changesNothing = async (ref) => (await cs.plan({ ...stack, source: { ...source, ref } })).changesNothing;
  expect(await changesNothing("main")).toBe(false);
  await cs.run(git.intent);
  expect([await changesNothing("main"), await changesNothing("HEAD")]).toEqual([true, false]);
});

test("tracks a kustomization in the background, through to the cluster", async ({ cs, git }) => {
  await git.track({ every: "1s" });
  const tracker = startTracker(cs.app, 20);
  try {
    git.commit({ "app/kustomization.yaml": "resources: [../base]\nnamePrefix: prod-" });
    for (const value of ["1", "2"]) {
      const commit = git.commit({
        "base/kustomization.yaml": "resources: [a.yaml]",
        "base/a.yaml": configMap("a", value),
      });
      await eventually(async () => expect(await git.state()).toMatchObject({ commit, error: undefined }));
      const change = await git.latest();
      expect(change).toMatchObject({ requester: { email: email("developer") }, intent: { source: git.source } });
      expect((await cs.finish(await cs.approve(change))).status).toBe("succeeded");
      expect(await git.value("prod-a")).toBe(value);
    }
  } finally {
    await tracker.stop();
  }
});

test("leaves a proposal that someone has amended, whose commit's author still cannot approve it", async ({
  cs,
  git,
}) => {
  git.set("1", { author: email("approver") });
  await git.look();
  const { source, ...stack } = git.intent;
  const intent = { ...stack, manifests: configMap("a", "1") };
  const amended = await amendChange(cs.second, { id: (await git.latest()).id, intent });
  await expect(cs.approve(amended)).rejects.toThrow("You wrote or committed part of this change");
  git.set("2");
  await git.look();
  expect(await git.statuses()).toEqual(["pending", "pending"]);
});

test("supersedes its own pending change, and never its owner's or one whose glass is broken", async ({ cs, git }) => {
  await git.track({}, { policy: { breakGlass: [{ groups: ["on-call"] }] } });
  git.set("1");
  await git.look();
  const { id, plan } = await git.latest();
  await breakGlass(await cs.as("responder", ["on-call", operatorGroup]), {
    id,
    digest: plan.digest,
    reason: "The shop is down.",
  });
  await cs.submit(git.intent);
  git.set("2");
  await git.look();
  const superseded = await git.latest();
  const commit = git.set("3");
  await git.look();
  expect(await git.statuses()).toEqual(["approved", "pending", "withdrawn", "pending"]);
  const summary = `Superseded by commit ${commit.slice(0, 7)}, in change #${(await git.latest()).number}.`;
  expect((await cs.read(superseded)).timeline.at(-1)).toMatchObject({
    action: "change.superseded",
    actor: null,
    details: { summary },
  });
  const { supersedes, plan: newest } = await cs.read(await git.latest());
  expect(supersedes).toEqual([{ id: superseded.id, number: superseded.number }]);
  expect(JSON.stringify(newest.findings)).not.toContain(superseded.id);
});

test("of two commits that were approved during a freeze, the newer one runs after it", async ({ cs, git }) => {
  await git.track(
    {},
    { policy: { freezes: [{ name: "sale", from: "2020-01-01 00:00", until: "2120-01-01 00:00", timeZone: "UTC" }] } },
  );
  cs.work();
  for (const value of ["older", "newer"]) {
    git.set(value);
    await git.look();
    await cs.until(await cs.approve(await git.latest()), { statusDetail: expect.stringContaining("sale") });
  }
  git.commit({ "app/a.yaml": `# A comment keeps the approval\n${configMap("a", "newer")}` });
  await git.look();
  await git.track();
  await cs.finish(await git.latest());
  expect([await git.value(), await git.statuses()]).toEqual(["newer", ["withdrawn", "succeeded"]]);
});

test("opens one change for a commit, across concurrent looks, a restart and unrelated commits", async ({ cs, git }) => {
  git.set("1");
  await Promise.all([git.look(), git.look()]);
  expect(await git.state()).toMatchObject({ error: undefined });
  const restarted = await openApp(cs.app.settings);
  await git.look(restarted).finally(restarted.close);
  const commit = git.commit({ "app/a.yaml": `# A comment\n${configMap("a")}` });
  expect(await git.look()).toMatchObject({ commit, error: undefined });
  expect(await git.statuses()).toEqual(["pending"]);
  await withdrawChange(cs.developer, { id: (await git.state()).changeId });
  git.commit({ "README.md": "Read me" });
  await git.look();
  expect(await git.statuses()).toEqual(["withdrawn"]);
});

test("a slow look does not put an older commit in the place of a newer one", async ({ cs, git, proxy }) => {
  git.set("older");
  proxy.intercept(async () => {
    proxy.intercept(undefined);
    git.set("newer");
    const replica = await openApp(cs.app.settings);
    await git.look(replica).finally(replica.close);
  });
  await git.look();
  expect(await git.statuses()).toEqual(["pending"]);
});

test("proposes a commit that changes only a Secret's value", async ({ git }) => {
  for (const value of ["one", "two"]) {
    git.commit({
      "app/s.yaml": `apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {key: value-${value}}`,
    });
    await git.look();
  }
  expect(await git.statuses()).toEqual(["withdrawn", "pending"]);
  expect(JSON.stringify(await git.latest())).not.toMatch(new RegExp(`value-two|${btoa("value-two")}`));
});

test("withdraws its change when a commit goes back to what the cluster has", async ({ cs, git }) => {
  git.set("1");
  await cs.run(git.intent);
  await git.look();
  expect(await git.statuses()).toEqual(["succeeded"]);
  for (const value of ["2", "1", "2"]) {
    git.set(value);
    await git.look();
  }
  expect(await git.statuses()).toEqual(["succeeded", "withdrawn", "pending"]);
});

test("a revert withdraws an approved change that waits, and is proposed after one that runs", async ({ cs, git }) => {
  git.set("1");
  await cs.run(git.intent);
  await cs.stopWorkers();
  for (const hasBegun of [false, true]) {
    git.set("2");
    await git.look();
    const { id } = await cs.approve(await git.latest());
    if (hasBegun) await claim(cs.app.store, id, 0);
    git.set("1");
    await git.look();
  }
  await cs.finish(await git.latest());
  await git.look();
  expect(await git.statuses()).toEqual(["succeeded", "withdrawn", "succeeded", "pending"]);
});

test("does not propose a rejected commit again, even when the ref comes back to it", async ({ cs, git }) => {
  const rejected = git.set("1");
  await rejectChange(cs.approver, { id: (await git.look()).changeId, comment: "No." });
  await git.look();
  git.set("2");
  await git.look();
  git.git("reset", "--hard", rejected);
  await git.look();
  expect(await git.statuses()).toEqual(["rejected", "withdrawn"]);
});

test("shows why it opened nothing, and recovers without a new commit", async ({ cs, git, space }) => {
  const error = async (changes) => git.track(changes).then(async () => (await git.look()).error);
  const elsewhere = await admin.namespace("test");
  git.commit({ "app/a.yaml": configMap("a").replace("metadata:", `metadata:\n  namespace: ${elsewhere}`) });
  expect(await error({ owner: email("stranger") })).toContain("is disabled or has no account");
  expect(await error({ owner: email("viewer") })).toContain(`requester role on the namespace ${space.name}`);
  expect(await error({ owner: email("guest") })).toContain(`requester role on the namespace ${elsewhere}`);
  expect(await error({ git: `${git.url}2` })).toContain("is not listed");
  expect(await error({ ref: "gone" })).toContain("has no ref gone");

  const user = (await findUser(cs.app.store, { email: email("developer") }))!;
  await transaction(cs.app.store, (tx) => saveUser(tx, { ...user, disabled: true }));
  expect(await error({})).toContain("is disabled");
  expect(await git.statuses()).toEqual([]);
  await transaction(cs.app.store, (tx) => saveUser(tx, user));
  const { changeId, ...recovered } = await git.look();
  expect([recovered.error, await git.statuses()]).toEqual([undefined, ["pending"]]);

  const commit = git.commit({ "app/b.yaml": "apiVersion: v1\nkind: Gadget\nmetadata: {name: b}" });
  expect(await git.look()).toMatchObject({ commit, changeId, error: expect.stringContaining("Gadget") });
  expect(await git.state(cs.guest)).toMatchObject({
    changeId: undefined,
    error: expect.not.stringContaining("Gadget"),
  });
  git.git("config", "core.repositoryFormatVersion", "99");
  expect(await git.look()).toMatchObject({ commit, changeId, error: expect.stringContaining("Could not fetch") });
  expect(await git.statuses()).toEqual(["pending"]);
});

test("lets neither the owner nor anyone behind an unapplied commit approve", async ({ cs, git }) => {
  git.set("1", { author: email("second") });
  await cs.run(git.intent);
  await git.track({ owner: email("admin") });
  git.set("2", { author: email("approver").toUpperCase() });
  git.set("3", { message: `Change it\n\nCo-authored-by: Pair <${email("shopkeeper")}>` });
  await git.look();
  const [tracked, byHand] = [await git.latest(), await cs.submit(git.intent)];
  await expect(cs.approve(tracked, cs.admin)).rejects.toMatchObject({ code: "self-approval" });
  for (const change of [tracked, byHand]) {
    for (const who of [cs.approver, cs.shopkeeper]) {
      await expect(cs.approve(change, who)).rejects.toMatchObject({ code: "self-approval" });
    }
  }
  expect((await cs.finish(await cs.approve(tracked, cs.second))).status).toBe("succeeded");
});

test("does not run on an author's approval, however it was stored", async ({ cs, git, proxy }) => {
  git.set("1", { author: email("approver") });
  const change = await cs.submit(git.intent);
  await cs.app.store.client.change.update({ where: { id: change.id }, data: { authors: "[]" } });
  expect((await cs.finish(await cs.approve(change))).statusDetail).toContain("it lacks 1 approval");
  expect(writesThrough(proxy)).toEqual([]);
});

test("lists repositories and tracked refs within the caller's grants", async ({ cs, git, space }) => {
  const list = (who, namespace) => listRepositories(who, { cluster: "sandbox", namespace }).items;
  expect([list(cs.guest, space.name), list(cs.developer, "default")]).toEqual([[{ url: git.url }], []]);
  expect(() => list(cs.guest, "default")).toThrow("takes the requester role");
  expect(await git.state(cs.guest)).toMatchObject({ stack: "app", source: git.source, owner: email("developer") });
  expect((await listTracked(cs.admin, { cluster: "other" })).items).toEqual([]);
  await git.track({ namespace: "default" });
  expect(await git.state(cs.guest)).toBeUndefined();
});
