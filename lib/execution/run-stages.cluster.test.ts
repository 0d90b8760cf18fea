import fc from "fast-check";
import { describe, expect } from "vitest";
import { stringify } from "yaml";
import { cancelChange, pauseChange, resumeChange } from "@/lib/services/changes/control";
import { replanChange } from "@/lib/services/changes/submit";
import { admin, atFirstWrite, isWrite, writesThrough } from "@/testing/cluster-test";
import { email, grantsWith } from "@/testing/installation";
import { workload } from "@/testing/objects";
import { test } from "@/testing/two-clusters";

const sequence = (...stages) => ({
  type: "sequence",
  stages: stages.map((stage) => (Array.isArray(stage) ? { intents: stage } : stage)),
});
const on = (space, type, more) => ({ type, namespace: space.name, kind: "Deployment", name: "web", ...more });
const image = (space, tag) => on(space, "set-image", { container: "app", image: `example.com/app:${tag}` });
const config = (space, cluster, value) => ({
  type: "stack-apply",
  cluster,
  namespace: space.name,
  stack: "settings",
  manifests: stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" }, data: { value } }),
});
const release = (space, soak) =>
  sequence({ name: "try", intents: [config(space, "staging", "1")], soak }, [config(space, "sandbox", "1")]);
const detail = (pattern) => ({ status: "running", statusDetail: expect.stringMatching(pattern) });
const changed = ({ fields }) => fields.map(({ path, before, after }) => `${path} ${before} ${after}`);

describe("one stage", () => {
  test("makes three fixes to one Deployment one write, after the ConfigMap that it reads", async ({
    cs,
    space,
    proxy,
  }) => {
    await admin.post(space.core("configmaps"), { metadata: { name: "settings" }, data: { level: "info" } });
    await space.deploy("web");
    const fixes = [
      image(space, 2),
      on(space, "set-resources", { container: "app", requests: { memory: "64Mi" } }),
      space.scale("web", 3),
      space.restart("web"),
      { type: "set-config", namespace: space.name, kind: "ConfigMap", name: "settings", set: { level: "debug" } },
    ];
    const change = await cs.run(sequence(fixes));
    expect(change).toMatchObject({ status: "succeeded", type: "sequence", stage: 0 });
    expect(writesThrough(proxy).map(({ url }) => url.split("?")[0])).toEqual([
      space.core("configmaps/settings"),
      space.apps("deployments/web"),
    ]);
    const { metadata, spec } = await admin.get(space.apps("deployments/web"));
    expect([metadata.generation, spec.replicas]).toEqual([2, 3]);
    expect(spec.template.spec.containers[0]).toMatchObject({
      image: "example.com/app:2",
      resources: { requests: { memory: "64Mi" } },
    });
    expect(Object.keys(spec.template.metadata.annotations)).toEqual(["kubectl.kubernetes.io/restartedAt"]);
    expect(change.results.map(({ stepId }) => stepId).sort()).toEqual(change.plan.steps.map(({ id }) => id).sort());
    await cs.until(change, { health: "healthy" });
  });

  test("changes just what its requests would each change alone, in any order", async ({ cs, space }) => {
    await space.deploy("web", 0);
    const edit = (patch) => on(space, "edit", { patch });
    const requests = [
      image(space, 2),
      space.scale("web", 3),
      on(space, "set-resources", { container: "app", limits: { cpu: "1" } }),
      on(space, "set-resources", { container: "app", limits: { memory: "64Mi" } }),
      edit({ metadata: { labels: { tier: "web" } } }),
      edit({ spec: { minReadySeconds: 5 } }),
    ];
    const fieldsOf = async (intent) => (await cs.plan(intent)).steps.flatMap(changed).sort();
    const alone = await Promise.all(requests.map(fieldsOf));
    await fc.assert(
      fc.asyncProperty(fc.shuffledSubarray([...requests.keys()], { minLength: 2 }), async (chosen) => {
        const together = await fieldsOf(sequence(chosen.map((i) => requests[i])));
        expect(together).toEqual(chosen.flatMap((i) => alone[i]).sort());
      }),
      { numRuns: 6 },
    );
  });

  test("refuses requests that cannot be one write, and takes those that are valid only together", async ({
    cs,
    space,
  }) => {
    await space.deploy("web");
    const blockers = async (...intents) =>
      (await cs.plan(sequence(intents))).findings
        .filter(({ severity }) => severity === "blocker")
        .map(({ message }) => message);
    expect(await blockers(image(space, 2), image(space, 3))).toEqual([
      expect.stringMatching(/different values to .*image/),
    ]);
    expect(await blockers(space.scale("web", 2), space.scale("web", 5))).toEqual([
      expect.stringMatching(/spec.replicas/),
    ]);
    expect(await blockers(image(space, 2), on(space, "delete"))).toEqual([expect.stringMatching(/removal of/)]);
    expect(await blockers(config(space, "sandbox", "1"), config(space, "sandbox", "2"))).toEqual([
      expect.stringMatching(/the stack/),
    ]);
    const resources = (more) => on(space, "set-resources", { container: "app", ...more });
    expect((await cs.run(resources({ requests: { memory: "32Mi" }, limits: { memory: "32Mi" } }))).status).toBe(
      "succeeded",
    );
    const [more, room] = [resources({ requests: { memory: "64Mi" } }), resources({ limits: { memory: "64Mi" } })];
    expect([(await blockers(more)).length, await blockers(more, room)]).toEqual([1, []]);
  });
});

describe("a later stage", () => {
  test("is previewed on top of the earlier ones: down, another image, and up again", async ({ cs, space }) => {
    await space.deploy("web", 3);
    const asked = await cs.submit(
      sequence([space.scale("web", 0)], [image(space, 2)], [space.scale("web", 3), image(space, 1)]),
    );
    expect(asked.plan.steps.map((step) => [step.part, step.verified, step.onTop, changed(step)])).toEqual([
      ["1.1", true, undefined, ["spec.replicas 3 0"]],
      ["2.1", false, true, [expect.stringMatching(/image .* example.com\/app:2$/)]],
      ["3.1", false, true, ["spec.replicas 0 3", expect.stringMatching(/app:2 example.com\/app:1$/)]],
    ]);
    const change = await cs.finish(await cs.approve(asked));
    expect([change.status, change.statusDetail]).toEqual(["succeeded", "3 steps were written."]);
    await cs.until(change, { health: "healthy" });
    expect(await space.replicas("web")).toBe(3);
  });

  test("writes to an object that an earlier one creates, in a Namespace that one before that creates", async ({
    cs,
    space,
  }) => {
    const namespace = `${space.name}-new`;
    const stack = (name, at, object) => ({
      type: "stack-apply",
      namespace: at,
      stack: name,
      manifests: stringify(object),
    });
    const asked = await cs.submit(
      sequence(
        [stack("home", space.name, { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } })],
        [stack("web", namespace, workload("Deployment", "web", { replicas: 1 }))],
        [{ ...space.scale("web", 2), namespace }],
        [{ ...image(space, 2), namespace }],
      ),
    );
    expect(asked.plan.steps.map(({ effect, verified }) => `${effect} ${verified}`)).toEqual([
      "create true",
      "create false",
      "update false",
      "update false",
    ]);
    const change = await cs.finish(await cs.approve(asked, cs.admin));
    expect([change.status, change.statusDetail]).toEqual(["succeeded", "4 steps were written."]);
    await cs.until(change, { health: "healthy" });
  });

  test("applies a stack over what earlier stages have set, and calls none of that drift", async ({ cs, space }) => {
    const apply = (tag) => ({
      ...config(space, "sandbox"),
      manifests: stringify(workload("Deployment", "web", {}, `example.com/app:${tag}`)),
    });
    await cs.run(apply(1));
    const asked = await cs.submit(sequence([space.scale("web", 0)], [image(space, 2)], [apply(3)]));
    expect(asked.plan.findings.map(({ code }) => code)).not.toContain("drift-remains");
    expect(await cs.finish(await cs.approve(asked))).toMatchObject({ statusDetail: "3 steps were written." });
  });

  test("writes only to the very object that an earlier one has created", async ({ cs, space, proxy, staging }) => {
    const edit = {
      type: "set-config",
      namespace: space.name,
      kind: "ConfigMap",
      name: "settings",
      set: { value: "2" },
    };
    const change = await cs.approved(
      sequence([config(space, "sandbox", "1")], [config(space, "staging", "1")], [edit]),
    );
    atFirstWrite(staging.proxy, async () => {
      await admin.delete(space.core("configmaps/settings"));
      await admin.post(space.core("configmaps"), { metadata: { name: "settings" }, data: { value: "1" } });
    });
    expect((await cs.finish(change)).statusDetail).toMatch(/^Stage 3.*deleted and created again/);
    expect(writesThrough(proxy)).toHaveLength(1);
  });

  test("is verified before the first write, and again before its own", async ({ cs, space, proxy, staging }) => {
    await space.deploy("web");
    const tamper = (replicas) => admin.patch(space.apps("deployments/web"), { spec: { replicas } });
    const first = await cs.approved(sequence([config(space, "staging", "1")], [space.scale("web", 5)]));
    await tamper(3);
    const stale = await cs.finish(first);
    expect([stale.status, stale.stale.differences]).toEqual([
      "stale",
      [expect.stringMatching(/^Stage 2, in sandbox: .*is now 3/)],
    ]);
    expect(writesThrough(staging.proxy)).toEqual([]);

    staging.proxy.intercept(async (request) => void (isWrite(request) && (await tamper(4))));
    const failed = await cs.finish(await cs.approve(await replanChange(cs.developer, { id: first.id })));
    expect([failed.status, failed.statusDetail]).toEqual([
      "failed",
      expect.stringMatching(/^Stage 2.*is now 4.* 1 step was written/),
    ]);
    expect(writesThrough(proxy)).toEqual([]);
  });
});

describe("the gate", () => {
  test("opens after the soak, which a restart neither ends nor starts over", async ({ cs, space, proxy }) => {
    const change = await cs.approved(release(space, "3s"));
    expect(change.clusters).toEqual(["staging", "sandbox"]);
    cs.work();
    const soaking = await cs.until(change, detail(/^Stage 1 \(try\) is healthy, and soaks for 3s/));
    await cs.stopWorkers();
    expect(writesThrough(proxy)).toEqual([]);
    const began = Date.parse(soaking.waits.find(({ waitId }) => waitId === "1:soak").at);
    const { status, results, waits, plan } = await cs.finish(change);
    expect(status).toBe("succeeded");
    expect(Date.parse(results.at(-1).at) - began).toBeGreaterThan(2900);
    expect(waits.map(({ waitId }) => waitId)).toEqual(
      expect.arrayContaining(plan.phases.flatMap((phase) => phase.waits.map(({ id }) => id))),
    );
  });

  test("stays shut when the stage degrades in its soak", async ({ cs, space, proxy, staging }) => {
    const change = await cs.approved(release(space, "10m"));
    cs.work();
    await cs.until(change, detail(/soaks/));
    await staging.admin.delete(space.core("configmaps/settings"));
    await cs.until(change, {
      status: "failed",
      statusDetail: expect.stringMatching(
        /^Stage 1 \(try\) did not stay healthy, so the next was not started. In staging, ConfigMap/,
      ),
    });
    expect(writesThrough(proxy)).toEqual([]);
  });

  test("is held by a pause, a freeze and a cluster that does not answer, and says so", async ({
    cs,
    space,
    proxy,
    staging,
  }) => {
    const change = await cs.approved(release(space));
    staging.proxy.intercept(
      async (request) => void (isWrite(request) && (await pauseChange(cs.developer, { id: change.id }))),
    );
    cs.work();
    await cs.until(change, { ...detail(/paused before stage 2/), paused: true, stage: 0 });
    await expect(resumeChange(cs.viewer, { id: change.id })).rejects.toMatchObject({ code: "forbidden" });

    const freeze = {
      name: "sale",
      match: { clusters: ["sandbox"], intents: ["stack-apply"] },
      from: "2020-01-01T00:00",
      until: "2099-01-01T00:00",
      timeZone: "UTC",
    };
    await cs.configure({ policy: { freezes: [freeze] } });
    await resumeChange(cs.approver, { id: change.id });
    await cs.until(change, detail(/^Stage 2 is held. The freeze "sale"/));

    proxy.intercept(() => ({ status: 500 }));
    await cs.configure({ execution: { waitForCluster: "1s" } });
    await cs.until(change, detail(/^Stage 2 is held. It waits for the cluster sandbox/));
    expect(writesThrough(proxy)).toEqual([]);
    proxy.intercept(undefined);
    const { status, timeline } = await cs.finish(change);
    expect(status).toBe("succeeded");
    expect(timeline.map(({ action }) => action.slice(7)).slice(3, 10)).toEqual([
      "stage-started",
      "paused",
      "unpaused",
      "held",
      "held",
      "stage-started",
      "succeeded",
    ]);
  });

  test("lets an urgent fix through, and can be cancelled", async ({ cs, space, proxy }) => {
    const change = await cs.approved(release(space, "10m"));
    cs.work();
    await cs.until(change, detail(/soaks/));
    const fix = await cs.run(config(space, "staging", "2"));
    expect(fix.status).toBe("succeeded");
    expect(await cs.read(change)).toMatchObject({
      status: "cancelled",
      statusDetail: expect.stringContaining(`overtaken by #${fix.number}`),
    });

    await cs.approve(await replanChange(cs.developer, { id: change.id }));
    await cs.until(change, detail(/soaks/));
    await cancelChange(cs.developer, { id: change.id });
    await cs.until(change, { status: "cancelled" });
    expect(writesThrough(proxy)).toEqual([]);
  });

  test("needs an approval that still counts and has not expired", async ({ cs, space, proxy }) => {
    await expect(cs.submit(release(space, "30d"))).rejects.toThrow(
      /An approval lasts \w+, and the soaks before the last stage take 30d/,
    );
    const change = await cs.approved(release(space, "10m"));
    cs.work();
    await cs.until(change, detail(/soaks/));
    await cs.app.store.client.change.update({ where: { id: change.id }, data: { expiresAt: new Date() } });
    await cs.until(change, {
      status: "failed",
      statusDetail: expect.stringMatching(/^Stage 2 was not started, since the approval has expired/),
    });

    const second = await cs.approved(release(space, "2s"));
    await cs.until(second, detail(/soaks/));
    await pauseChange(cs.developer, { id: second.id });
    await cs.configure({ grants: grantsWith(space.name).filter(({ role }) => role !== "approver") });
    await resumeChange(cs.developer, { id: second.id });
    await cs.until(second, { status: "failed", statusDetail: expect.stringMatching(/lacks 1 approval/) });
    expect(writesThrough(proxy)).toEqual([]);
  });
});

describe("every place", () => {
  test("takes its grant, before any cluster is asked", async ({ cs, space, proxy, staging }) => {
    await cs.configure({
      grants: [...grantsWith(space.name), { role: "admin", users: [email("nobody")], clusters: ["staging"] }],
    });
    const ofStaging = await cs.as("nobody");
    await expect(cs.plan(release(space), ofStaging)).rejects.toMatchObject({ code: "forbidden" });
    const own = config(space, "sandbox", "1");
    const beyond = sequence([own], [{ ...own, namespace: "default" }]);
    await expect(cs.plan(beyond, cs.guest)).rejects.toMatchObject({ code: "forbidden" });
    expect([proxy.requests, staging.proxy.requests]).toEqual([[], []]);
    await expect(cs.approve(await cs.submit(release(space)), ofStaging)).rejects.toThrow();
  });

  test("meets the policy as its intent would alone, and the admin gate of its own cluster", async ({ cs, space }) => {
    await space.deploy("web");
    const rules = [
      { name: "scales", match: { intents: ["scale"] }, automatic: true },
      { name: "live", match: { clusters: ["sandbox"], intents: ["stack-apply"] }, approvals: 2 },
    ];
    const grants = [...grantsWith(space.name), { role: "admin", users: [email("approver")], clusters: ["staging"] }];
    await cs.configure({ policy: { rules }, grants });
    const terms = async (...stages) => (await cs.plan(sequence(...stages))).terms;
    expect(await terms([space.scale("web", 3)], [space.scale("web", 4)])).toMatchObject({ automatic: true });
    expect((await terms([space.scale("web", 3), image(space, 2)])).automatic).toBeUndefined();
    expect(
      (await terms([config(space, "staging", "1")], [config(space, "sandbox", "1")])).requirements.map(
        ({ rule }) => rule,
      ),
    ).toEqual(["default", "live"]);

    const role = stringify({
      apiVersion: "rbac.authorization.k8s.io/v1",
      kind: "Role",
      metadata: { name: "reader" },
      rules: [],
    });
    const change = await cs.submit(
      sequence([config(space, "staging", "1")], [{ ...config(space, "sandbox"), manifests: role }]),
    );
    await cs.approve(change, await cs.as("approver"));
    await expect(cs.approve(change, cs.second)).rejects.toMatchObject({ code: "admin-required" });
    expect((await cs.approve(change, cs.admin)).status).toBe("approved");
  });
});

test("the review names what a soak proves nothing about", async ({ cs, space }) => {
  const backend = { service: { name: "web", port: { number: 80 } } };
  const ingress = {
    apiVersion: "networking.k8s.io/v1",
    kind: "Ingress",
    metadata: { name: "web" },
    spec: { defaultBackend: backend },
  };
  const apply = { ...config(space, "sandbox"), manifests: stringify(ingress) };
  const named = async (stage) =>
    (await cs.plan(sequence(stage))).findings.filter(({ code }) => code === "health-unknown");
  expect(await named({ intents: [apply], soak: "5m" })).toMatchObject([
    {
      severity: "warning",
      part: "1.1",
      cluster: "sandbox",
      message: expect.stringMatching(/Ingress .*soak of 5m proves nothing/),
    },
  ]);
  expect(await named({ intents: [apply] })).toEqual([]);
});

test("each Secret value of a sequence is masked, and counts as a guess of its own", async ({ cs, space }) => {
  await admin.post(space.core("secrets"), { metadata: { name: "login" }, stringData: { password: "old-value" } });
  const set = (password) => ({
    type: "set-config",
    namespace: space.name,
    kind: "Secret",
    name: "login",
    set: { password },
  });
  const change = await cs.run(sequence([set("first-value")], [set("second-value")]));
  expect(change.status).toBe("succeeded");
  for (const value of ["old-value", "first-value", "second-value"])
    for (const text of [value, btoa(value)]) expect(JSON.stringify(change)).not.toContain(text);
  const guesses = Array.from({ length: 31 }, (_, i) => set(`guess-${i}`));
  await expect(cs.plan(sequence(guesses))).rejects.toMatchObject({ code: "rate-limited" });
});
