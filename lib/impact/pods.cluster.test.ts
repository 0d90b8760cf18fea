import { describe, expect } from "vitest";
import { admin } from "@/testing/cluster-test";
import { about, deployment, podsRefused, said, template, test, unschedulable, warnings } from "@/testing/impact";
import { eventually } from "@/testing/installation";
import { workload } from "@/testing/objects";
import { applied, configMap, object, stackOf } from "@/testing/stacks";

const broken = { container: "app", image: "registry.example.com/app:broken" };
const cpu = (amount) => ({ resources: { requests: { cpu: amount } } });
const statusOf = async (space, path) => (await admin.get(space.apps(path))).status;
const enforce = (level) => ({ labels: { "pod-security.kubernetes.io/enforce": level } });

async function addQuota(space, hard) {
  await admin.post(space.core("resourcequotas"), object("v1", "ResourceQuota", "team", { spec: { hard } }));
  await eventually(async () => expect((await admin.get(space.core("resourcequotas/team"))).status.used).toBeDefined());
}

describe.concurrent("rollout", () => {
  test("warns of Recreate, which does go down, and not of one replica that surges", async ({ cs, space }) => {
    await Promise.all([space.deploy("stops", 2, { strategy: { type: "Recreate" } }), space.deploy("surges", 1)]);
    const [stops, surges] = await Promise.all(
      ["stops", "surges"].map((name) => applied(cs, about(space, "set-image", "deploy", name, broken))),
    );
    expect([warnings(stops.plan), stops.risk]).toEqual([["downtime"], "high"]);
    expect([warnings(surges.plan), surges.risk]).toEqual([[], "low"]);
    expect(said(surges.plan, "rollout")).toContain("restarts 1 Pod, and keeps at least 1 of 1 available");
    await eventually(async () => {
      expect(await statusOf(space, "deployments/stops")).toMatchObject({ updatedReplicas: 2, unavailableReplicas: 2 });
      expect(await statusOf(space, "deployments/surges")).toMatchObject({ replicas: 2, availableReplicas: 1 });
    });
  });

  test("counts the Pods that a rollout starts with, and those that it ends with", async ({ cs, space }) => {
    const scratch = { volumes: [{ name: "scratch", emptyDir: {} }] };
    await space.deploy("web", 6, { template: template("web", {}, scratch) });
    await admin.post(space.apps("statefulsets"), workload("StatefulSet", "db", { replicas: 3 }));
    const renew = (kind, name, spec) => {
      const patch = { spec: { template: template(name, { image: "app:2" }, { volumes: null }), ...spec } };
      return about(space, "edit", kind, name, { patch });
    };
    const told = async (code, ...what) => said(await cs.plan(renew(...what)), code);
    expect(await told("rollout", "deploy", "web", { replicas: 8 })).toContain("from 6 Pods to 8. It restarts 6 Pods");
    expect(await told("rollout", "deploy", "web", { replicas: 1, paused: true })).toContain(
      "6 Pods to 1. None restarts",
    );
    expect(await told("downtime", "sts", "db", { replicas: 1 })).toMatch(/from 3 Pods to 1.*the one Pod that is left/);
    const partitioned = (partition) => ({ replicas: 6, updateStrategy: { rollingUpdate: { partition } } });
    expect(await told("rollout", "sts", "db", partitioned(2))).toContain("It restarts 1 Pod,");
    expect(await told("rollout", "sts", "db", partitioned(3))).toContain("None restarts now");

    const { plan } = await applied(cs, renew("deploy", "web", { replicas: 1 }));
    expect(said(plan, "rollout")).toBe(
      `Deployment ${space.name}/web goes from 6 Pods to 1. It stops 5 for good, restarts 1, and keeps at least 1 available meanwhile. What they hold in the emptyDir scratch is lost.`,
    );
    await eventually(async () =>
      expect(await statusOf(space, "deployments/web")).toMatchObject({ replicas: 1, updatedReplicas: 1 }),
    );
  });

  test("says that a container is removed, whichever request removes it", async ({ cs, space }) => {
    const [app] = template("web").spec.containers;
    const running = (...containers) => deployment("web", 0, {}, { containers });
    await applied(cs, stackOf(space, [running(app, { ...app, name: "proxy", ports: [{ containerPort: 80 }] })]));
    for (const intent of [
      stackOf(space, [running(app)]),
      about(space, "edit", "deploy", "web", { patch: { spec: running(app).spec } }),
    ]) {
      expect(await cs.plan(intent)).toMatchObject({ risk: "medium", riskReasons: ["It removes a container"] });
    }
  });

  test("foresees the rollout that resuming lets go", async ({ cs, space }) => {
    await space.deploy("web", 1, { strategy: { type: "Recreate" } });
    await admin.patch(space.apps("deployments/web"), { spec: { paused: true } });
    const resume = about(space, "edit", "deploy", "web", { patch: { spec: { paused: false } } });
    expect((await cs.plan(resume)).findings).toEqual([]);
    await admin.patch(space.apps("deployments/web"), { spec: { template: template("web", { image: broken.image }) } });
    await eventually(async () => expect((await statusOf(space, "deployments/web")).updatedReplicas).toBeUndefined());
    expect(warnings((await applied(cs, resume)).plan)).toEqual(["downtime"]);
    await eventually(async () => expect((await statusOf(space, "deployments/web")).availableReplicas).toBeUndefined());
  });

  test("foresees that Pods go with their ReplicaSet, and lets an empty one go", async ({ cs, space }) => {
    await Promise.all([space.deploy("web", 2), space.deploy("idle", 0)]);
    const old = (await space.pods()).map(({ metadata }) => metadata.name);
    const [idle, web] = (await admin.get(space.apps("replicasets"))).items.map(({ metadata }) =>
      about(space, "delete", "rs", metadata.name),
    );
    expect(warnings(await cs.plan(idle))).toEqual([]);
    expect(said((await applied(cs, web)).plan, "downtime")).toContain("web loses all 2 of its Pods");
    await eventually(async () =>
      expect((await space.pods()).filter(({ metadata }) => old.includes(metadata.name))).toEqual([]),
    );
  });

  test("foresees that a DaemonSet selects no node any more", async ({ cs, space }) => {
    await admin.post(space.apps("daemonsets"), workload("DaemonSet", "agent"));
    await eventually(async () => expect((await statusOf(space, "daemonsets/agent")).numberReady).toBeGreaterThan(1));
    const inZone = (zone) => {
      const nodeSelector = { "topology.kubernetes.io/zone": zone };
      return about(space, "edit", "ds", "agent", { patch: { spec: { template: { spec: { nodeSelector } } } } });
    };
    expect(warnings(await cs.plan(inZone("sandbox-a")))).toEqual([]);
    expect(warnings((await applied(cs, inZone("typo"))).plan)).toEqual(["scale-to-zero"]);
    await eventually(async () => expect(await space.pods()).toEqual([]));
  });

  test("does not miss a bare Pod that has finished", async ({ cs, space }) => {
    const { spec } = template("once", {}, { restartPolicy: "Never", schedulerName: "none" });
    await eventually(() => admin.post(space.core("pods"), object("v1", "Pod", "once", { spec })));
    const remove = about(space, "delete", "pod", "once");
    expect(warnings(await cs.plan(remove))).toEqual(["no-controller"]);
    await admin.patch(space.core("pods/once/status"), { status: { phase: "Succeeded" } });
    expect(warnings(await cs.plan(remove))).toEqual([]);
  });

  test("warns of a StatefulSet's only Pod", async ({ cs, space }) => {
    await admin.post(space.apps("statefulsets"), workload("StatefulSet", "db", { replicas: 1 }));
    await admin.post(space.apps("statefulsets"), workload("StatefulSet", "trio", { replicas: 3 }));
    await eventually(async () => expect((await statusOf(space, "statefulsets/db")).readyReplicas).toBe(1));
    expect(said(await cs.plan(space.restart("trio", "sts")), "rollout")).toContain("at least 2 of 3");
    const { plan } = await applied(cs, about(space, "set-image", "sts", "db", broken));
    expect(said(plan, "downtime")).toContain("its only Pod stops before the new one starts");
    await eventually(async () => expect((await statusOf(space, "statefulsets/db")).availableReplicas).toBe(0));
  });
});

describe.concurrent("Pod admission", () => {
  test("foresees that Pod Security refuses the Pods of a mere restart or eviction", async ({ cs, space }) => {
    await space.deploy("web");
    expect(warnings(await cs.plan(space.restart("web")))).toEqual([]);
    await admin.patch(`/api/v1/namespaces/${space.name}`, { metadata: enforce("restricted") });
    const evict = { type: "delete-pod", namespace: space.name, name: (await space.pods())[0].metadata.name };
    await eventually(async () => expect(warnings(await cs.plan(evict))).toEqual(["pod-refused"]));
    expect(warnings(await cs.plan(space.scale("web", 1)))).toEqual([]);

    const account = object("v1", "ServiceAccount", "new");
    const hidden = stackOf(space, [account, deployment("api", 1, {}, { serviceAccountName: "new" })]);
    expect(said(await cs.plan(hidden), "pod-refused")).toContain("violates PodSecurity");
    expect(said((await applied(cs, space.restart("web"))).plan, "pod-refused")).toContain("violates PodSecurity");
    await podsRefused(space, "web", /violates PodSecurity/);
  });

  test("foresees a LimitRange's refusal", async ({ cs, space }) => {
    const limits = [{ type: "Container", max: { cpu: "100m" } }];
    await admin.post(space.core("limitranges"), object("v1", "LimitRange", "small", { spec: { limits } }));
    const limited = (amount) => stackOf(space, [deployment("web", 1, { resources: { limits: { cpu: amount } } })]);
    expect(warnings(await cs.plan(limited("100m")))).toEqual([]);
    expect(said((await applied(cs, limited("101m"))).plan, "pod-refused")).toContain("maximum cpu usage per Container");
    await podsRefused(space, "web", /maximum cpu usage/);
  });

  test("says nothing of what the same plan creates", async ({ cs, space }) => {
    const claim = {
      metadata: { name: "data" },
      spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
    };
    const pod = { serviceAccountName: "web", priorityClassName: space.name };
    const objects = [
      object("v1", "ServiceAccount", "web"),
      object("scheduling.k8s.io/v1", "PriorityClass", space.name, { value: 1 }),
      configMap("settings"),
      deployment("web", 2, { envFrom: [{ configMapRef: { name: "settings" } }] }, pod),
      workload("StatefulSet", "db", {
        template: template("db", { volumeMounts: [{ name: "data", mountPath: "/data" }] }),
        volumeClaimTemplates: [claim],
      }),
    ];
    expect((await cs.plan(stackOf(space, objects))).findings).toEqual([]);
    const fresh = { name: `${space.name}-new` };
    const plan = await cs.plan(
      stackOf(fresh, [object("v1", "Namespace", fresh.name, {}, enforce("baseline")), ...objects]),
    );
    expect(plan.findings).toMatchObject([{ code: "pods-not-tried", severity: "info" }]);
  });

  test("counts a quota over all new replicas, and over the spare Pod of a rollout", async ({ cs, space }) => {
    await space.deploy("web", 1, { template: template("web", cpu("100m")) });
    await addQuota(space, { "requests.cpu": "300m" });
    expect(warnings(await cs.plan(space.scale("web", 3)))).toEqual([]);
    expect(warnings(await cs.plan(space.restart("web")))).toEqual([]);
    const pair = stackOf(space, [deployment("a", 1, cpu("150m")), deployment("b", 1, cpu("150m"))]);
    expect(warnings(await cs.plan(pair))).toEqual(["pod-refused", "pod-refused"]);
    const { plan } = await applied(cs, space.scale("web", 4));
    expect(said(plan, "pod-refused")).toMatch(/allows 300m of requests.cpu, .* would use 400m/);
    await podsRefused(space, "web", /exceeded quota/);

    await admin.patch(space.apps("deployments/web"), { spec: { replicas: 3 } });
    await eventually(async () =>
      expect(said(await cs.plan(space.restart("web")), "pod-refused")).toContain("spare Pod"),
    );
  });

  test("foresees that a full quota holds a rollout up, and that a Pod past it does not come back", async ({
    cs,
    space,
  }) => {
    await space.deploy("web", 2);
    await addQuota(space, { pods: "2" });
    const names = async () => (await space.pods()).map(({ metadata }) => metadata.name);
    const old = await names();
    const evict = { type: "delete-pod", namespace: space.name, name: old[0] };
    expect(warnings(await cs.plan(evict))).toEqual([]);
    expect(said((await applied(cs, space.restart("web"))).plan, "pod-refused")).toContain("spare Pod");
    await podsRefused(space, "web", /exceeded quota/);
    expect(await names()).toEqual(old);

    await admin.patch(space.core("resourcequotas/team"), { spec: { hard: { pods: "1" } } });
    await eventually(async () =>
      expect((await admin.get(space.core("resourcequotas/team"))).status.hard.pods).toBe("1"),
    );
    expect(said((await applied(cs, evict)).plan, "pod-refused")).toContain("allows 1 of pods");
    await eventually(async () => expect(await names()).toEqual([old[1]]));
  });
});

describe.concurrent("capacity", () => {
  test("foresees Pods that no node has room for, or that select none", async ({ cs, space }) => {
    expect(warnings(await cs.plan(stackOf(space, [deployment("big", 3, cpu("20"))])))).toEqual([]);
    const four = await cs.plan(stackOf(space, [deployment("big", 2, cpu("20")), deployment("bigger", 2, cpu("21"))]));
    expect(said(four, "no-capacity")).toMatch(/^No node has room for 1 of 2 new Pods of Deployment \S+big,.*estimate/);
    const zone = (name) => ({ nodeSelector: { "topology.kubernetes.io/zone": name } });
    const objects = [
      deployment("huge", 1, cpu("32")),
      deployment("lost", 1, {}, zone("x")),
      deployment("fine", 1, {}, zone("sandbox-a")),
    ];
    const { plan } = await applied(cs, stackOf(space, objects));
    expect(plan.findings.map(({ code, target }) => `${code} ${target.name}`)).toEqual([
      "no-capacity lost",
      "no-capacity huge",
    ]);
    await eventually(async () =>
      expect(unschedulable(await space.pods()).map(({ metadata }) => metadata.labels.app)).toEqual(["huge", "lost"]),
    );
  });
});

describe.concurrent("references", () => {
  const fromKey = (key, more = {}) => ({
    env: [{ name: "A", valueFrom: { secretKeyRef: { name: "db", key, ...more } } }],
  });

  test("foresees a missing ServiceAccount, claim or key, but lets an optional one be", async ({ cs, space }) => {
    await admin.post(
      space.core("secrets"),
      object("v1", "Secret", "db", { stringData: { password: "hunter2-secret" } }),
    );
    const { plan } = await applied(
      cs,
      stackOf(space, [
        deployment("account", 1, {}, { serviceAccountName: "absent" }),
        deployment("claim", 1, {}, { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "absent" } }] }),
        deployment("key", 1, fromKey("pasword")),
        deployment("optional", 1, fromKey("pasword", { optional: true })),
        deployment("right", 1, fromKey("password")),
      ]),
    );
    expect(plan.findings.map(({ code, target, related }) => `${code} ${target.name} ${related[0].kind}`)).toEqual([
      "missing-reference account ServiceAccount",
      "missing-reference claim PersistentVolumeClaim",
      "missing-reference key Secret",
    ]);
    expect(said(plan, "missing-reference")).toContain("the key pasword of Secret db");
    expect(JSON.stringify(plan)).not.toMatch(/hunter2|aHVudGVy/);
    await podsRefused(space, "account", /serviceaccount "absent" not found/);
    await eventually(async () => expect(unschedulable(await space.pods())).toHaveLength(1));
  });

  test("names the workloads that use what changes, which indeed do not restart", async ({ cs, space }) => {
    await admin.post(space.core("configmaps"), configMap("settings", { used: "1", spare: "1" }));
    const env = [{ name: "A", valueFrom: { configMapKeyRef: { name: "settings", key: "used" } } }];
    await space.deploy("web", 1, { template: template("web", { env }) });
    const set = (more) => about(space, "set-config", "cm", "settings", more);
    expect((await cs.plan(set({ remove: ["spare"] }))).findings).toEqual([]);
    expect(said(await cs.plan(set({ remove: ["used"] })), "missing-reference")).toContain("loses the key used");
    expect(said(await cs.plan(set({ set: { used: "2" }, restartConsumers: true })), "config-in-use")).toBe("");
    const { plan } = await applied(cs, set({ set: { used: "2" } }));
    expect(plan.findings).toMatchObject([{ code: "config-in-use", severity: "info", related: [{ name: "web" }] }]);
    expect((await admin.get(space.apps("deployments/web"))).metadata.generation).toBe(1);

    const deletion = await applied(cs, about(space, "delete", "cm", "settings"));
    expect(said(deletion.plan, "missing-reference")).toContain("is deleted, but is needed by Deployment web");
    expect(warnings(await cs.plan(space.restart("web")))).toEqual(["missing-reference"]);
    expect(
      warnings(await cs.plan(about(space, "edit", "deploy", "web", { patch: { metadata: { labels: { a: "b" } } } }))),
    ).toEqual([]);
  });

  test("only notes a Secret that a Job of the same plan is told to make", async ({ cs, space }) => {
    const maker = template("make", { args: ["--secret-name=db"] }, { restartPolicy: "Never" });
    const objects = [
      deployment("web", 1, fromKey("password")),
      object("batch/v1", "Job", "make", { spec: { template: maker } }),
    ];
    expect((await cs.plan(stackOf(space, objects))).findings).toMatchObject([
      { code: "missing-reference", severity: "info" },
    ]);
  });
});
