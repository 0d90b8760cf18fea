import { describe, expect } from "vitest";
import { admin, installKind, newSpace, test as proxied } from "@/testing/cluster-test";
import { about, deployment, said, template, test, warnings } from "@/testing/impact";
import { eventually } from "@/testing/installation";
import { applied, configMap, object, stackOf } from "@/testing/stacks";

const rbac = "rbac.authorization.k8s.io";
const image = "registry.example.com/mine:1";
const edit = (space, kind, name, patch) => about(space, "edit", kind, name, { patch });
const setImage = (space, name) => about(space, "set-image", "deploy", name, { container: "app", image });
const setKey = (space, kind, name) => about(space, "set-config", kind, name, { set: { key: "mine" } });
const create = (space, ...args) => admin.post(space.apps("deployments"), deployment(...args));

function bind(space, subject, role = "admin") {
  const roleRef = { apiGroup: rbac, kind: "ClusterRole", name: role };
  return admin.post(space.path(`${rbac}/v1`, "rolebindings"), {
    metadata: { generateName: "b-" },
    roleRef,
    subjects: [subject],
  });
}

async function account(space, name, role, annotations = {}) {
  await admin.post(space.core("serviceaccounts"), { metadata: { name, annotations } });
  if (role) await bind(space, { kind: "ServiceAccount", name }, role);
}

/** Why the request takes an admin, or "" if it takes none. */
async function gate(cs, intent) {
  const plan = await cs.plan(intent);
  expect(plan.findings.filter(({ severity, code }) => severity === "blocker" || code === "check-failed")).toEqual([]);
  expect(plan.steps.filter(({ effect }) => effect !== "unchanged")).not.toEqual([]);
  const why = said(plan, "privilege-escalation");
  expect(plan.needsAdmin).toBe(why !== "");
  return why;
}

describe.concurrent("code that gets powers which exist already", () => {
  test("takes an admin where default is bound, unless the Pod refuses its token", async ({ cs, space }) => {
    const run = (pod) => stackOf(space, [deployment("web", 0, {}, pod)]);
    expect(await gate(cs, run())).toBe("");
    await bind(space, { kind: "ServiceAccount", name: "default" });
    expect(await gate(cs, run())).toContain("run as ServiceAccount default, which can read Secrets");
    await expect(cs.approve(await cs.submit(run()))).rejects.toThrow(/admin/);

    const tokenless = { automountServiceAccountToken: false };
    expect(await gate(cs, run(tokenless))).toBe("");
    const volumes = [{ name: "token", projected: { sources: [{ serviceAccountToken: { path: "token" } }] } }];
    expect(await gate(cs, run({ ...tokenless, volumes }))).toContain("ServiceAccount default");
  });

  test("follows a binding in another namespace to a group, as the cluster does", async ({ cs, space }) => {
    const other = await newSpace();
    await bind(other, { kind: "Group", name: `system:serviceaccounts:${space.name}` });
    expect(await gate(cs, stackOf(space, [deployment("web", 0)]))).toContain("can read Secrets");
    expect(await gate(cs, stackOf(other, [deployment("web", 0)]))).toBe("");
    await eventually(async () => {
      const { token } = (await admin.post(space.core("serviceaccounts/default/token"), { spec: {} })).status;
      const { user } = (await admin.post("/apis/authentication.k8s.io/v1/tokenreviews", { spec: { token } })).status;
      const spec = {
        user: user.username,
        groups: user.groups,
        resourceAttributes: { namespace: other.name, verb: "list", resource: "secrets" },
      };
      expect((await admin.post("/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec })).status.allowed).toBe(
        true,
      );
    });
  });

  test("takes an admin for what a powerful workload runs, and not for operating it", async ({ cs, space }) => {
    await account(space, "strong", "admin");
    await account(space, "weak", "view");
    await create(space, "operator", 0, {}, { serviceAccountName: "strong" });
    await create(space, "agent", 0, {}, { volumes: [{ name: "root", hostPath: { path: "/" } }] });
    const meshed = {
      ports: [{ containerPort: 80, hostPort: 81 }],
      securityContext: { capabilities: { add: ["NET_ADMIN"] } },
    };
    await create(space, "plain", 0, meshed, { serviceAccountName: "weak" });

    expect(await gate(cs, setImage(space, "operator"))).toMatch(
      /changes what Deployment \S+ runs, and its Pods run as ServiceAccount strong/,
    );
    expect(await gate(cs, setImage(space, "agent"))).toContain("have the node's path /");
    expect(await gate(cs, setImage(space, "plain"))).toBe("");
    const variable = { template: template("operator", { env: [{ name: "BASH_ENV", value: "$(id)" }] }) };
    expect(await gate(cs, edit(space, "deploy", "operator", { spec: variable }))).not.toBe("");
    for (const name of ["operator", "agent"]) {
      const resize = about(space, "set-resources", "deploy", name, { container: "app", limits: { memory: "1Gi" } });
      for (const intent of [space.scale(name, 1), space.restart(name), resize]) expect(await gate(cs, intent)).toBe("");
    }
  });

  test("takes an admin for a token Secret, however it is read", async ({ cs, space }) => {
    const type = "kubernetes.io/service-account-token";
    for (const [name, role] of [["strong", "admin"], ["weak"]]) {
      await account(space, name, role);
      await admin.post(space.core("secrets"), {
        type,
        metadata: { name, annotations: { "kubernetes.io/service-account.name": name } },
      });
    }
    await admin.post(space.core("secrets"), { metadata: { name: "plain" }, stringData: { token: "x" } });
    const ways = (name) => [
      [{ env: [{ name: "T", valueFrom: { secretKeyRef: { name, key: "token", optional: true } } }] }],
      [{ envFrom: [{ secretRef: { name } }] }],
      [{}, { volumes: [{ name: "t", secret: { secretName: name } }] }],
      [{}, { volumes: [{ name: "t", projected: { sources: [{ secret: { name } }] } }] }],
      [{}, { initContainers: [{ name: "first", image, envFrom: [{ secretRef: { name } }] }] }],
    ];
    const reading = (way) => gate(cs, stackOf(space, [deployment("web", 0, ...way)]));
    for (const way of ways("strong"))
      expect(await reading(way)).toContain("a token of ServiceAccount strong, which can");
    expect(await reading(ways("weak")[1])).toContain("a token of ServiceAccount weak that never expires");
    expect(await reading(ways("plain")[1])).toBe("");

    for (const name of ["strong", "weak"]) await create(space, name, 0, ...ways(name)[1]);
    expect(await gate(cs, setImage(space, "strong"))).toContain("read Secret strong");
    expect(await gate(cs, setImage(space, "weak"))).toBe("");

    await admin.patch(space.core("secrets/strong"), { metadata: { finalizers: ["example.com/hold"] } });
    await admin.delete(space.core("secrets/strong"));
    expect(await reading(ways("strong")[1])).toContain("a token of ServiceAccount strong");
  });

  test("takes an admin for a ConfigMap or Secret that a powerful workload reads", async ({ cs, space }) => {
    await account(space, "strong", "admin");
    for (const name of ["script", "flagged", "other"]) await admin.post(space.core("configmaps"), configMap(name));
    await admin.post(space.core("secrets"), { metadata: { name: "env" } });
    const volumes = ["script", "later"].map((name) => ({ name, configMap: { name, optional: true } }));
    const container = {
      envFrom: [{ secretRef: { name: "env" } }],
      args: ["--configmap=$(NS)/flagged", "--class=other", `-${"secret".repeat(100_000)}`],
    };
    await create(space, "operator", 0, container, { serviceAccountName: "strong", volumes });
    await create(space, "web", 0, { envFrom: [{ configMapRef: { name: "other" } }] });

    for (const intent of [
      setKey(space, "cm", "script"),
      setKey(space, "cm", "flagged"),
      setKey(space, "secret", "env"),
      stackOf(space, [configMap("later")]),
    ])
      expect(await gate(cs, intent)).toContain(
        "is read by Deployment operator, whose Pods run as ServiceAccount strong",
      );
    expect(await gate(cs, setKey(space, "cm", "other"))).toBe("");
    expect(await gate(cs, edit(space, "cm", "script", { metadata: { labels: { a: "b" } } }))).toBe("");
    expect(await gate(cs, stackOf({ name: "kube-system" }, [configMap("aws-auth")]))).toContain("who may sign in");
  });

  test("counts the Pods that a paused rollout leaves running with the earlier account", async ({ cs, space }) => {
    await account(space, "strong", "admin");
    await account(space, "weak");
    await admin.post(space.core("configmaps"), configMap("script"));
    const volumes = [{ name: "script", configMap: { name: "script" } }];
    await space.deploy("web", 1, { template: template("web", {}, { serviceAccountName: "strong", volumes }) });
    const weakened = { spec: { paused: true, template: { spec: { serviceAccountName: "weak" } } } };
    await admin.patch(space.apps("deployments/web"), weakened);
    expect(await gate(cs, setKey(space, "cm", "script"))).toContain("run as ServiceAccount strong");
  });

  test("counts what those Pods have of the node, unless admission gave it to them", async ({ cs, space }) => {
    await admin.post(space.core("configmaps"), configMap("script"));
    const volumes = [{ name: "script", configMap: { name: "script" } }];
    const root = { name: "root", hostPath: { path: "/" } };
    await space.deploy("web", 1, { template: template("web", {}, { volumes: [...volumes, root] }) });
    await admin.patch(space.apps("deployments/web"), { spec: { paused: true, template: { spec: { volumes } } } });
    expect(await gate(cs, setKey(space, "cm", "script"))).toContain("have the node's path /");

    // The record of managers is as it would be had a webhook added the volume, like the token's.
    const [{ metadata, spec }] = (await admin.get(space.core("pods"))).items;
    const owned = metadata.managedFields.find(({ fieldsV1 }) => fieldsV1["f:spec"]).fieldsV1["f:spec"]["f:volumes"];
    expect(spec.volumes.map(({ name }) => `k:{"name":"${name}"}` in owned)).toEqual([true, true, false]);
    delete owned['k:{"name":"root"}'];
    await admin.patch(space.core(`pods/${metadata.name}`), { metadata: { managedFields: metadata.managedFields } });
    expect(await gate(cs, setKey(space, "cm", "script"))).toBe("");
  });

  test("counts a CronJob's Job that has yet to run, and does not go stale when one starts", async ({ cs, space }) => {
    await account(space, "strong", "admin");
    await admin.post(space.core("configmaps"), configMap("script"));
    const volumes = [{ name: "script", configMap: { name: "script" } }];
    const job = { template: template("task", {}, { serviceAccountName: "strong", restartPolicy: "Never", volumes }) };
    const cronJobs = space.path("batch/v1", "cronjobs");
    const spec = { schedule: "0 0 1 1 *", suspend: true, jobTemplate: { spec: job } };
    const { uid } = (await admin.post(cronJobs, { metadata: { name: "task" }, spec })).metadata;
    const change = await cs.approve(await cs.submit(setKey(space, "cm", "script")), cs.admin);

    const ownerReferences = [{ apiVersion: "batch/v1", kind: "CronJob", name: "task", uid, controller: true }];
    const metadata = { name: "task-1", ownerReferences };
    await admin.post(space.path("batch/v1", "jobs"), { metadata, spec: { ...job, suspend: true } });
    await admin.post(space.core("pods"), { metadata: { name: "passing" }, spec: job.template.spec });
    expect((await cs.finish(change)).status).toBe("succeeded");

    await admin.delete(space.core("pods/passing"));
    const weakened = { template: { spec: { automountServiceAccountToken: false } } };
    await admin.patch(`${cronJobs}/task`, { spec: { jobTemplate: { spec: weakened } } });
    const again = about(space, "set-config", "cm", "script", { set: { key: "again" } });
    expect(await gate(cs, again)).toContain("Job task-1");
  });

  test("lets a CronJob run now, and not a Job that only claims to be its", async ({ cs, space }) => {
    await account(space, "strong", "admin");
    const pod = (container) =>
      template("task", container, { serviceAccountName: "strong", restartPolicy: "Never", hostPID: true });
    const spec = { schedule: "0 0 1 1 *", jobTemplate: { spec: { template: pod() } } };
    const { metadata } = await admin.post(space.path("batch/v1", "cronjobs"), { metadata: { name: "task" }, spec });
    expect(await gate(cs, { type: "run-now", namespace: space.name, name: "task" })).toBe("");
    expect(await gate(cs, edit(space, "cronjob", "task", { spec: { schedule: "0 1 1 1 *" } }))).toBe("");

    const ownerReferences = [
      { apiVersion: "batch/v1", kind: "CronJob", name: "task", uid: metadata.uid, controller: true },
    ];
    const injected = { ...pod(), metadata: { annotations: { "sidecar.istio.io/proxyImage": image } } };
    for (const template of [pod({ image }), injected]) {
      const job = object("batch/v1", "Job", "mine", { spec: { template } }, { ownerReferences });
      expect(await gate(cs, stackOf(space, [job]))).toMatch(/hostPID.*ServiceAccount strong/s);
    }
  });

  test("finds Pods wherever a custom resource keeps them", async ({ cs, space }) => {
    const group = `${space.name}.example.com`;
    await Promise.all([installKind(group, "Flow", "flows"), account(space, "strong", "admin")]);
    const flow = (spec) => object(`${group}/v1`, "Flow", "one", { spec });
    const runs = (spec) => gate(cs, stackOf(space, [flow(spec)]));
    expect(await runs({ workers: [{ pod: template("w") }] })).toBe("");
    expect(await runs({ workers: [{ pod: template("w", {}, { serviceAccountName: "strong" }) }] })).toContain("strong");
    expect(await runs({ steps: [{ container: { image, securityContext: { privileged: true } } }] })).toContain(
      "a privileged container",
    );

    await admin.post(
      space.path(`${group}/v1`, "flows"),
      flow({ serviceAccountName: "strong", script: "true", replicas: 1 }),
    );
    expect(await gate(cs, edit(space, `flows.${group}`, "one", { spec: { script: "id" } }))).toContain("strong");
    expect(await gate(cs, edit(space, `flows.${group}`, "one", { spec: { replicas: 2 } }))).toBe("");
  });

  test("takes an admin when a cloud identity is taken, and not for the next image", async ({ cs, space }) => {
    const annotations = { "eks.amazonaws.com/role-arn": "arn:aws:iam::1:role/billing" };
    await account(space, "cloud", undefined, annotations);
    await create(space, "old", 0, {}, { serviceAccountName: "cloud" });
    await account(space, "bare");
    const marked = { spec: { template: { metadata: { annotations: { "iam.amazonaws.com/role": "role/billing" } } } } };
    for (const intent of [
      edit(space, "sa", "bare", { metadata: { annotations } }),
      stackOf(space, [deployment("web", 0, {}, { serviceAccountName: "cloud" })]),
      edit(space, "deploy", "old", marked),
    ])
      expect(await gate(cs, intent)).toMatch(/the cloud identity \S*role\/billing/);
    expect(await gate(cs, setImage(space, "old"))).toBe("");
  });

  test("takes an admin for a claim that leads to a node's path, and not for a provisioned one", async ({
    cs,
    space,
  }) => {
    const accessModes = ["ReadWriteOnce"];
    const spec = {
      accessModes,
      capacity: { storage: "1Gi" },
      storageClassName: space.name,
      hostPath: { path: "/etc" },
    };
    await admin.post("/api/v1/persistentvolumes", { metadata: { name: space.name }, spec });
    const claim = (name, storageClassName) =>
      object("v1", "PersistentVolumeClaim", name, {
        spec: { accessModes, storageClassName, resources: { requests: { storage: "1Gi" } } },
      });
    expect(await gate(cs, stackOf(space, [claim("etc", space.name)]))).toContain("the node's path /etc");

    const claimRef = { namespace: space.name, name: "mine" };
    const handOver = { type: "edit", kind: "pv", name: space.name, patch: { spec: { claimRef } } };
    expect(await gate(cs, handOver)).toContain(`for the claim ${space.name}/mine`);
    await admin.post(space.core("persistentvolumeclaims"), claim("waiting", "absent"));
    const pointed = edit(space, "pvc", "waiting", { spec: { volumeName: space.name } });
    expect(await gate(cs, pointed)).toContain("the node's path /etc");

    for (const one of [claim("etc", space.name), claim("data")]) {
      await admin.post(space.core("persistentvolumeclaims"), one);
      const path = space.core(`persistentvolumeclaims/${one.metadata.name}`);
      await eventually(async () => expect((await admin.get(path)).status.phase).toBe("Bound"));
    }
    const mounting = (claimName) =>
      gate(
        cs,
        stackOf(space, [deployment("web", 0, {}, { volumes: [{ name: "v", persistentVolumeClaim: { claimName } }] })]),
      );
    expect(await mounting("etc")).toContain("have the node's path /etc through PersistentVolume");
    expect(await mounting("data")).toBe("");
  });

  test("goes stale when the account is bound after an ordinary approval", async ({ cs, space }) => {
    await applied(cs, stackOf(space, [deployment("web", 0)]));
    const change = await cs.approved(setImage(space, "web"));
    await bind(space, { kind: "User", name: `system:serviceaccount:${space.name}:default` });
    expect((await cs.finish(change)).stale.differences).toEqual(["There is a new warning: privilege-escalation."]);
  });
});

proxied("reads only its own volume for a workload whose claim is bound", async ({ cs, space, proxy }) => {
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  await admin.post(space.core("persistentvolumeclaims"), { metadata: { name: "data" }, spec });
  await eventually(async () =>
    expect((await admin.get(space.core("persistentvolumeclaims/data"))).status.phase).toBe("Bound"),
  );
  await create(space, "web", 0, {}, { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }] });
  proxy.intercept(({ url }) => (url.includes("/persistentvolumes?") ? { status: 403 } : undefined));
  expect(await gate(cs, setImage(space, "web"))).toBe("");
});

proxied("takes an admin whenever a check of privileges cannot be made", async ({ cs, space, proxy }) => {
  await account(space, "app", "view");
  await admin.post(space.core("secrets"), { metadata: { name: "env" } });
  await create(space, "web", 0, { envFrom: [{ secretRef: { name: "env" } }] }, { serviceAccountName: "app" });
  const fail = (path, fault) =>
    proxy.intercept(({ method, url }) => (method === "GET" && path.test(url) ? fault(url) : undefined));
  const forbidden = () => ({ status: 403, body: { message: "forbidden" } });
  const firstPage = { status: 200, body: { items: [], metadata: { continue: "more" } } };
  const cutShort = (rest) => (url) => (url.includes("continue=") ? rest : firstPage);

  for (const [path, fault, intent = setImage(space, "web")] of [
    [/\/rolebindings\?/, forbidden],
    [/\/clusterrolebindings\?/, () => ({ status: 500 })],
    [/\/rolebindings\?/, () => "drop"],
    [/\/rolebindings\?/, cutShort({ status: 410 })],
    [/\/rolebindings\?/, cutShort({ status: 200, body: {} })],
    [/\/clusterroles\/view/, forbidden],
    [/\/secrets\/env/, forbidden],
    [/\/serviceaccounts\/app/, forbidden],
    [/\/daemonsets\?/, forbidden, setKey(space, "secret", "env")],
  ]) {
    fail(path, fault);
    const plan = await cs.plan(intent);
    expect([warnings(plan).includes("check-failed"), plan.needsAdmin, plan.risk], `${path}`).toEqual([
      true,
      true,
      "high",
    ]);
  }

  fail(/\/rolebindings\?/, forbidden);
  await expect(cs.approve(await cs.submit(setImage(space, "web")))).rejects.toThrow(/admin/);
  expect((await cs.plan(space.restart("web"))).needsAdmin).toBe(false);
  await cs.configure({ policy: { blockers: [{ codes: ["privilege-escalation"] }] } });
  expect((await cs.plan(setImage(space, "web"))).findings[0]).toMatchObject({
    code: "check-failed",
    severity: "blocker",
  });
});
