import { describe, expect } from "vitest";
import { admin } from "@/testing/cluster-test";
import { about, deployment, said, template, test, warnings } from "@/testing/impact";
import { eventually } from "@/testing/installation";
import { applied, job, object, stackOf } from "@/testing/stacks";

const budget = (name, selector) =>
  object("policy/v1", "PodDisruptionBudget", name, { spec: { maxUnavailable: 1, selector } });
const app = (name) => ({ matchLabels: { app: name } });
const front = { matchLabels: { tier: "front" } };
const addBudget = (space, ...what) => admin.post(space.path("policy/v1", "poddisruptionbudgets"), budget(...what));
const edit = (space, kind, name, patch) => about(space, "edit", kind, name, { patch });
const overlap = (plan) =>
  /the Pods of (.*) under more than one disruption budget: (.*?)\./.exec(said(plan, "disruption-budget"))?.slice(1);

/** Waits until the API server gives these answers to an eviction of each Pod. */
function evictionsAnswer(space, statuses) {
  return eventually(async () => {
    const answers = (await space.pods()).map(({ metadata: { name } }) => {
      const body = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name } };
      return admin.request("POST", space.core(`pods/${name}/eviction?dryRun=All`), { body });
    });
    expect((await Promise.all(answers)).map(({ status }) => status).sort()).toEqual(statuses);
  });
}

describe.concurrent("two budgets over one Pod", () => {
  test("foresees that a second budget makes every eviction fail, and says so when one is asked for", async ({
    cs,
    space,
  }) => {
    await Promise.all([space.deploy("web", 2), addBudget(space, "first", app("web"))]);
    await evictionsAnswer(space, [201, 201]);
    const adding = (selector) => stackOf(space, [budget("second", selector)]);
    expect(warnings(await cs.plan(adding(app("other"))))).toEqual([]);
    expect(warnings(await cs.plan(adding(undefined)))).toEqual([]);
    const anyApp = { matchExpressions: [{ key: "app", operator: "Exists" }] };
    expect(overlap(await cs.plan(adding(anyApp)))).toEqual(["Deployment web", "first and second"]);

    const { plan } = await applied(cs, adding({}));
    expect([plan.risk, warnings(plan)]).toEqual(["high", ["disruption-budget"]]);
    await evictionsAnswer(space, [500, 500]);

    const evict = { type: "delete-pod", namespace: space.name, name: (await space.pods())[0].metadata.name };
    for (const [force, severity] of [
      [false, "blocker"],
      [true, "warning"],
    ]) {
      const { findings } = await cs.plan({ ...evict, force });
      const message = expect.stringContaining("is under more than one disruption budget: first and second.");
      expect(findings.filter((one) => one.severity !== "info")).toMatchObject([
        { code: "disruption-budget", severity, message },
      ]);
    }
  });

  test("foresees a widened selector, and is silent about an overlap that is there already", async ({ cs, space }) => {
    await Promise.all([
      space.deploy("web", 2),
      addBudget(space, "first", app("web")),
      addBudget(space, "second", app("api")),
    ]);
    const { plan } = await applied(cs, edit(space, "pdb", "second", { spec: { selector: { matchLabels: null } } }));
    expect(plan.findings).toMatchObject([{ code: "disruption-budget", target: { name: "second" } }]);
    await evictionsAnswer(space, [500, 500]);
    for (const intent of [
      space.restart("web"),
      space.scale("web", 3),
      edit(space, "deploy", "web", { spec: { template: { metadata: { labels: { more: "yes" } } } } }),
      edit(space, "pdb", "second", { spec: { selector: app("web") } }),
      stackOf(space, [deployment("other", 2)]),
      about(space, "delete", "pdb", "second"),
    ]) {
      expect(warnings(await cs.plan(intent))).toEqual([]);
    }
  });

  test("foresees two in one stack, and lets a budget be renamed", async ({ cs, space }) => {
    const guardedBy = (names, more) =>
      stackOf(space, [deployment("web", 2), ...names.map((name) => budget(name, app("web")))], more);
    expect(overlap((await applied(cs, guardedBy(["a", "b"]))).plan)).toEqual(["Deployment web", "a and b"]);
    await evictionsAnswer(space, [500, 500]);
    expect(warnings((await applied(cs, guardedBy(["c"]))).plan)).toEqual([]);
    await evictionsAnswer(space, [201, 201]);
    expect(overlap(await cs.plan(guardedBy(["d"], { prune: false })))).toEqual(["Deployment web", "c and d"]);
  });

  test("foresees that a workload comes under two: new, scaled from zero or relabelled", async ({ cs, space }) => {
    await Promise.all([addBudget(space, "front", front), addBudget(space, "web", app("web"))]);
    const labelled = { ...template("web"), metadata: { labels: { app: "web", tier: "front" } } };
    await space.deploy("idle", 0, { selector: app("web"), template: labelled });
    expect(overlap(await cs.plan(space.scale("idle", 2)))).toEqual(["Deployment idle", "front and web"]);
    await admin.delete(space.apps("deployments/idle"));
    const task = job("task");
    task.spec.template.metadata = labelled.metadata;
    const bare = object("v1", "Pod", "bare", { spec: labelled.spec }, labelled.metadata);
    expect(overlap(await cs.plan(stackOf(space, [task, bare])))).toEqual(["Job task and Pod bare", "front and web"]);

    await space.deploy("web", 2);
    const [{ metadata }] = await space.pods();
    const onePod = await cs.plan(edit(space, "pod", metadata.name, { metadata: labelled.metadata }));
    expect(overlap(onePod)?.[1]).toBe("front and web");
    const { plan } = await applied(cs, edit(space, "deploy", "web", { spec: { template: labelled } }));
    expect(overlap(plan)).toEqual(["Deployment web", "front and web"]);
    await evictionsAnswer(space, [500, 500]);
  });

  test("sees a label that only a running Pod has", async ({ cs, space }) => {
    await Promise.all([space.deploy("web", 2), addBudget(space, "web", app("web"))]);
    const [{ metadata }] = await space.pods();
    await admin.patch(space.core(`pods/${metadata.name}`), { metadata: { labels: front.matchLabels } });
    const { plan } = await applied(cs, stackOf(space, [budget("front", front)]));
    expect(overlap(plan)).toEqual(["Deployment web", "front and web"]);
    await evictionsAnswer(space, [201, 500]);
  });
});
