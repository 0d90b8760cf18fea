import { describe, expect } from "vitest";
import { stringify } from "yaml";
import { revertChange } from "@/lib/services/changes/revert";
import { admin, atFirstWrite, isWrite, writesThrough } from "@/testing/cluster-test";
import { hook, task, takeWrites } from "@/testing/hooks";
import { eventually } from "@/testing/installation";
import { customKind, workload } from "@/testing/objects";
import { test as base } from "@/testing/two-clusters";

const quick = { execution: { faultGrace: "1s" } };
const test = base.extend({
  quickly: [async ({ cs }, provide) => provide(await cs.configure(quick)), { auto: true }],
});

const revert = { onFailure: "revert" };
const imageOf = (tag) => `registry.example.com/app:${tag}`;
const on = (space, type, more) => ({ type, namespace: space.name, kind: "Deployment", name: "web", ...more });
const image = (space, tag) => on(space, "set-image", { container: "app", image: imageOf(tag) });
const web = (tag, replicas = 1) => workload("Deployment", "web", { replicas }, imageOf(tag));
const settings = (name, value) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data: { value } });
const stack = (space, cluster, ...objects) => ({
  type: "stack-apply",
  cluster,
  namespace: space.name,
  stack: "shop",
  manifests: objects.map((object) => stringify(object)).join("---\n"),
});
const sequence = (...stages) => ({ type: "sequence", stages: stages.map((intents) => ({ intents })) });
const running = async (space, kube = admin) =>
  (await kube.get(space.apps("deployments/web"))).spec.template.spec.containers[0].image;
const effects = ({ steps }) =>
  steps.flatMap(({ cluster, effect, target }) => (effect === "unchanged" ? [] : `${cluster} ${effect} ${target.name}`));

/** What the timeline says came of the way back, and the revert if there is one. */
async function wayBackOf(cs, change) {
  return eventually(async () => {
    const { timeline, revertedBy } = await cs.read(change);
    const said = timeline.filter(({ action }) => action === "change.way-back").map(({ details }) => details.summary);
    expect(said).toHaveLength(1);
    return { said: said[0], back: revertedBy[0] && (await cs.read(revertedBy[0])), revertedBy };
  });
}

describe("a change that degrades", () => {
  test("is reverted once, as it was shown, through a freeze, and people are told", async ({ cs, space }) => {
    await space.deploy("web", 1);
    const { digest } = await cs.plan(image(space, "broken"));
    const asked = await cs.submit(image(space, "broken"), { ...revert, digest });
    expect(asked.plan.digest).not.toBe(digest);
    expect(asked.plan.wayBack.plan.steps[0].fields).toMatchObject([{ before: imageOf("broken"), after: imageOf(1) }]);
    const change = await cs.finish(await cs.approve(asked));
    await cs.configure({
      ...quick,
      policy: { freezes: [{ name: "all", from: "2020-01-01T00:00", until: "2099-01-01T00:00", timeZone: "UTC" }] },
    });

    const { said, back } = await wayBackOf(cs, change);
    expect(said).toBe(`It is being reverted by #${back.number}.`);
    const done = await cs.until(back, { status: "succeeded", health: "healthy" });
    expect(done).toMatchObject({
      reverts: { id: change.id },
      onFailure: "stop",
      approvals: [],
      terms: { wayBack: true },
    });
    expect(await running(space)).toBe(imageOf(1));
    expect((await wayBackOf(cs, change)).revertedBy).toHaveLength(1);
    const told = await cs.app.store.client.outboxMessage.findMany({ orderBy: { number: "asc" } });
    expect(
      told
        .filter(({ changeId }) => changeId === change.id)
        .map(({ type }) => type)
        .slice(-2),
    ).toEqual(["change.degraded", "change.reverting"]);
    await expect(revertChange(cs.developer, { id: change.id, reason: "Again.", ...revert })).rejects.toThrow(
      /onFailure/,
    );
  });

  test("stays as it is by default", async ({ cs, space }) => {
    await space.deploy("web", 1);
    const change = await cs.until(await cs.run(image(space, "broken")), { health: "degraded" });
    expect([change.onFailure, change.plan.wayBack, change.revertedBy]).toEqual(["stop", undefined, []]);
    expect((await cs.app.store.client.change.findFirst()).revertDueAt).toBeNull();
  });
});

describe("a stack whose hook fails", () => {
  const migrate = (tag) => hook(task("migrate", tag), "PostSync");

  test("goes back to its revision without running a hook, and the review has named the migration", async ({
    cs,
    space,
    proxy,
  }) => {
    await cs.run(stack(space, "sandbox", settings("kept", "1"), settings("old", "1"), migrate("1")));
    const asked = await cs.submit(
      stack(space, "sandbox", settings("kept", "2"), settings("new", "2"), migrate("failing")),
      revert,
    );
    const { plan, lasting } = asked.plan.wayBack;
    expect(effects(plan)).toEqual(["sandbox update kept", "sandbox create old", "sandbox delete new"]);
    expect(lasting).toContain(`What the hook Job ${space.name}/migrate does cannot be undone.`);
    expect((await cs.finish(await cs.approve(asked))).status).toBe("failed");
    await cs.until((await wayBackOf(cs, asked)).back, { status: "succeeded" });
    expect(takeWrites(proxy).slice(-4)).toEqual([
      "create migrate",
      ...["kept", "old", "new"].map(() => expect.stringMatching(/(kept|old|new)$/)),
    ]);
    expect((await admin.get(space.core("configmaps/kept"))).data.value).toBe("1");
  });

  test("stops and asks if someone has changed those fields since", async ({ cs, space, proxy }) => {
    await cs.run(stack(space, "sandbox", settings("kept", "1")));
    const change = await cs.approved(stack(space, "sandbox", settings("kept", "2"), migrate("failing")), revert);
    proxy.intercept(async (request) => {
      if (isWrite(request) && request.url.includes("/jobs/"))
        await admin.apply(space.core("configmaps/kept"), settings("kept", "by hand"), "countersign");
    });
    await cs.finish(change);
    const { said, back } = await wayBackOf(cs, change);
    expect(said).toMatch(/has stopped, and needs a review. ConfigMap .*kept has been changed again since: data.value/);
    expect([back.status, back.terms.wayBack]).toEqual(["pending", undefined]);
    expect((await admin.get(space.core("configmaps/kept"))).data.value).toBe("by hand");
  });

  test("is deleted again if it was new, though the cluster refuses that once", async ({ cs, space, proxy }) => {
    proxy.intercept(({ method, url }) => {
      if (method !== "DELETE" || !url.includes("configmaps/new")) return undefined;
      proxy.intercept(undefined);
      return { status: 500 };
    });
    const change = await cs.finish(
      await cs.approved(stack(space, "sandbox", settings("new", "1"), migrate("failing")), revert),
    );
    expect(effects(change.plan.wayBack.plan)).toEqual(["sandbox delete new"]);
    await cs.until((await wayBackOf(cs, change)).back, { status: "succeeded" });
    await expect(admin.get(space.core("configmaps/new"))).rejects.toThrow(/not found/);
  });
});

describe("a release", () => {
  const promote = (space) => {
    const id = { namespace: space.name, stack: "shop" };
    return { type: "stack-apply", cluster: "sandbox", ...id, promote: { from: { cluster: "staging", ...id } } };
  };

  test("promotes what its first stage applies, and is reverted by hand newest stage first", async ({
    cs,
    space,
    staging,
  }) => {
    await cs.run(stack(space, "staging", web(1)));
    await cs.run(stack(space, "sandbox", web(1, 2)));
    const asked = await cs.submit(sequence([stack(space, "staging", web(2), settings("new", "1"))], [promote(space)]));
    expect(asked.title).toBe("Release stack shop to staging, then sandbox");
    expect(effects(asked.plan)).toEqual([
      "staging update web",
      "staging create new",
      "sandbox update web",
      "sandbox create new",
    ]);
    const change = await cs.finish(await cs.approve(asked));
    expect([change.status, await running(space), await space.replicas("web")]).toEqual(["succeeded", imageOf(2), 2]);

    const back = await revertChange(cs.developer, { id: change.id, reason: "It was too early." });
    expect([back.clusters, back.title]).toEqual([["sandbox", "staging"], `Revert #${change.number}: ${asked.title}`]);
    expect((await cs.finish(await cs.approve(back))).status).toBe("succeeded");
    expect([await running(space), await running(space, staging.admin)]).toEqual([imageOf(1), imageOf(1)]);
  });

  test("that degrades in staging is reverted there, and never reaches production", async ({
    cs,
    space,
    staging,
    proxy,
  }) => {
    await cs.run(stack(space, "staging", web(1)));
    await cs.run(stack(space, "sandbox", web(1, 2)));
    proxy.requests.length = 0;
    const change = await cs.finish(
      await cs.approved(sequence([stack(space, "staging", web("broken"))], [promote(space)]), revert),
    );
    expect(effects(change.plan.wayBack.plan)).toEqual(["sandbox update web", "staging update web"]);
    expect(change).toMatchObject({ status: "failed", health: "degraded" });
    const back = await cs.until((await wayBackOf(cs, change)).back, { status: "succeeded" });
    expect([effects(back.plan), await running(space, staging.admin), writesThrough(proxy)]).toEqual([
      ["staging update web"],
      imageOf(1),
      [],
    ]);
  });

  test("that scales down and fails to migrate is scaled up again", async ({ cs, space }) => {
    await space.deploy("web", 2);
    const jobTemplate = { spec: task("migrate", "failing").spec };
    await admin.post(space.path("batch/v1", "cronjobs"), {
      metadata: { name: "migrate" },
      spec: { schedule: "0 0 1 1 *", suspend: true, jobTemplate },
    });
    const migrate = { type: "run-now", namespace: space.name, name: "migrate" };
    const label = on(space, "edit", { patch: { metadata: { labels: { migrating: "yes" } } } });
    const asked = await cs.submit(
      sequence([space.scale("web", 0), label], [migrate], [space.scale("web", 2), image(space, 2)]),
      revert,
    );
    expect(asked.plan.wayBack.lasting).toEqual([
      expect.stringMatching(/^Stage 2, in sandbox: What a Job has done cannot be undone/),
    ]);
    expect(await cs.finish(await cs.approve(asked))).toMatchObject({ status: "failed", stage: 1 });
    await cs.until((await wayBackOf(cs, asked)).back, { status: "succeeded" });
    const { metadata, spec } = await admin.get(space.apps("deployments/web"));
    expect([spec.replicas, metadata.labels, await running(space)]).toEqual([2, undefined, imageOf(1)]);
  });

  test("applies one stack twice, and a custom object after its CRD", async ({ cs, space }) => {
    const group = `${space.name}.example.com`;
    const widget = { apiVersion: `${group}/v1`, kind: "Widget", metadata: { name: "one" } };
    const definition = { ...stack(space, "sandbox", customKind(group, "Widget", "widgets")), stack: "kinds" };
    const [first, second] = [
      [settings("kept", "1"), settings("brief", "1")],
      [settings("kept", "2"), widget],
    ];
    const asked = await cs.submit(
      sequence([definition, stack(space, "sandbox", ...first)], [stack(space, "sandbox", ...second)]),
    );
    expect(effects(asked.plan).slice(3)).toEqual(["sandbox update kept", "sandbox create one", "sandbox delete brief"]);
    expect(await cs.finish(await cs.approve(asked, cs.admin))).toMatchObject({
      status: "succeeded",
      statusDetail: "6 steps were written.",
    });
  });
});

test("a way back that takes an admin makes the change take one", async ({ cs, space }) => {
  const privileged = workload("Deployment", "web", { replicas: 0 });
  privileged.spec.template.spec.hostNetwork = true;
  await admin.post(space.apps("deployments"), privileged);
  const safer = on(space, "edit", { patch: { spec: { template: { spec: { hostNetwork: null } } } } });
  expect([(await cs.submit(safer)).plan.needsAdmin, (await cs.submit(safer, revert)).plan.needsAdmin]).toEqual([
    false,
    true,
  ]);
});

describe("a way back", () => {
  const failing = (space) => [
    { ...stack(space, "sandbox", settings("last", "1"), hook(task("migrate", "failing"), "PreSync")), stack: "other" },
  ];
  const set = (space, value) => ({
    type: "set-config",
    namespace: space.name,
    kind: "ConfigMap",
    name: "kept",
    set: { value },
  });
  const valueIn = async (space) => (await admin.get(space.core("configmaps/kept"))).data.value;
  const inPlace = (space, value) => stack(space, "sandbox", settings("kept", value));

  /** Runs the stages, of which one fails. `act` happens just before it does. */
  async function meanwhile({ cs, proxy }, stages, act) {
    const change = await cs.approved(sequence(...stages), revert);
    atFirstWrite(proxy, async () => void (await act()), "/jobs/");
    await cs.finish(change);
    return (await wayBackOf(cs, change)).said;
  }

  test("asks about later work on a stack whose second apply was never reached", async ({ cs, space, proxy }) => {
    await cs.run(inPlace(space, "1"));
    const said = await meanwhile({ cs, proxy }, [[inPlace(space, "2")], failing(space), [inPlace(space, "3")]], () =>
      admin.apply(space.core("configmaps/kept"), settings("kept", "by hand"), "countersign"),
    );
    expect([said, await valueIn(space)]).toEqual([expect.stringMatching(/changed again since: data.value/), "by hand"]);
  });

  test("asks about later work on a field that a half-written stage never got to", async ({ cs, space, proxy }) => {
    await admin.post(space.core("configmaps"), settings("kept", "1"));
    await space.deploy("web", 0);
    const change = await cs.approved(sequence([image(space, 2)], [set(space, "2"), image(space, 3)]), revert);
    atFirstWrite(proxy, async () => void (await admin.patch(space.apps("deployments/web"), web(9, 0))), "/configmaps/");
    expect((await cs.finish(change)).status).toBe("failed");
    expect((await wayBackOf(cs, change)).said).toMatch(/needs a review.*web has been changed by someone else/);
    expect(await running(space)).toBe(imageOf(9));
  });

  test("asks before it makes again what someone has deleted", async ({ cs, space, proxy }) => {
    await cs.run(inPlace(space, "1"));
    const said = await meanwhile({ cs, proxy }, [[inPlace(space, "2")], failing(space)], () =>
      admin.delete(space.core("configmaps/kept")),
    );
    expect(said).toMatch(/needs a review.*kept has been deleted since/);
  });

  test("says that a hotfix is not in the revision, and puts it back where a stage has overwritten it", async ({
    cs,
    space,
  }) => {
    await cs.run(inPlace(space, "1"));
    await cs.run(set(space, "hotfix"));
    await admin.post(space.core("configmaps"), settings("theirs", "1"));
    const warned = async (intent) =>
      (await cs.submit(intent, revert)).plan.findings.flatMap(({ message }) =>
        /way back/.test(message) ? message : [],
      );
    expect(await warned(stack(space, "sandbox", settings("kept", "2"), settings("theirs", "1")))).toEqual([
      expect.stringMatching(/kept what the stack's revision has, and not what it has today, in data.value/),
      expect.stringMatching(/theirs was there before the stack adopted it, and the way back deletes it/),
    ]);

    const change = await cs.finish(
      await cs.approved(sequence([set(space, "2")], [inPlace(space, "3")], failing(space)), revert),
    );
    expect(change.plan.findings.map(({ code }) => code)).not.toContain("way-back-differs");
    const { said, back } = await wayBackOf(cs, change);
    expect(said).toMatch(/is being reverted/);
    expect([(await cs.finish(back)).status, await valueIn(space)]).toEqual(["succeeded", "hotfix"]);
  });

  test("goes on through a state that is not healthy", async ({ cs, space }) => {
    await admin.post(space.core("configmaps"), settings("kept", "1"));
    await admin.post(space.apps("deployments"), web("broken"));
    const change = await cs.finish(
      await cs.approved(sequence([set(space, "2")], [image(space, 2)], failing(space)), revert),
    );
    const back = await cs.finish((await wayBackOf(cs, change)).back);
    expect([back.status, await valueIn(space)]).toEqual(["succeeded", "1"]);
  });
});
