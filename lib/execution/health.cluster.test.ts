import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { getStack } from "@/lib/services/stacks/describe";
import { admin, test } from "@/testing/cluster-test";
import { autoscaler, podTemplate, workload } from "@/testing/objects";
import { idOf, stackOf } from "@/testing/stacks";

const broken = "registry.example.com/app:broken";

for (const kind of ["Deployment", "StatefulSet", "DaemonSet"]) {
  test(`a ${kind} whose image cannot be pulled turns degraded, with the cause`, async ({ cs, space }) => {
    await cs.configure({ execution: { faultGrace: "1s" } });
    await admin.post(space.apps(`${kind.toLowerCase()}s`), workload(kind, "app", {}, broken));
    const change = await cs.run(space.restart("app", kind));
    await cs.until(change, {
      status: "succeeded",
      health: "degraded",
      healthDetail: expect.stringContaining("ImagePullBackOff"),
    });
  });
}

test("Pods that fit on no node turn it degraded, and other changes still run meanwhile", async ({ cs, space }) => {
  await cs.configure({ execution: { faultGrace: "1s" } });
  const template = podTemplate("app");
  await space.deploy("app", 0, {
    template: { ...template, spec: { ...template.spec, nodeSelector: { disk: "none" } } },
  });
  const change = await cs.run(space.scale("app", 1));
  await space.deploy("other", 0);
  await cs.until(await cs.run(space.scale("other", 1)), { health: "healthy" });
  await cs.until(change, { health: "degraded", healthDetail: expect.stringContaining("fits on no node") });
});

test("Pods that the cluster refuses turn a Deployment degraded, long before the deadline", async ({ cs, space }) => {
  await cs.configure({ execution: { faultGrace: "1s" } });
  const template = podTemplate("app");
  await space.deploy("app", 0, {
    template: { ...template, spec: { ...template.spec, serviceAccountName: "missing" } },
  });
  await cs.until(await cs.run(space.scale("app", 1)), {
    health: "degraded",
    healthDetail: expect.stringMatching(/its Pods are refused.*"missing" not found/),
  });
});

for (const kind of ["StatefulSet", "DaemonSet"]) {
  test(`Pods that the cluster refuses turn a ${kind} degraded, by its events`, async ({ cs, space }) => {
    await cs.configure({ execution: { faultGrace: "1s" } });
    const template = podTemplate("app");
    const spec = { template: { ...template, spec: { ...template.spec, serviceAccountName: "missing" } } };
    await admin.post(space.apps(`${kind.toLowerCase()}s`), workload(kind, "app", spec));
    await cs.until(await cs.run(space.restart("app", kind)), {
      health: "degraded",
      healthDetail: expect.stringMatching(/its Pods are refused.*"missing" not found/),
    });
  });
}

test("a refusal from before the write is not taken for what holds a StatefulSet up", async ({ cs, space }) => {
  await cs.configure({ execution: { faultGrace: "1s" } });
  const path = space.apps("statefulsets/app");
  const runAs = (serviceAccountName) => ({ template: { spec: { serviceAccountName } } });
  await admin.post(space.apps("statefulsets"), workload("StatefulSet", "app", { replicas: 1 }));
  await expect.poll(() => admin.get(path), { timeout: 45_000 }).toMatchObject({ status: { readyReplicas: 1 } });
  // Events and Pods are stamped to the second.
  await sleep(1000);
  await admin.patch(path, { spec: { replicas: 2, ...runAs("missing") } });
  const refusals = async () => (await admin.get(space.core("events?fieldSelector=reason=FailedCreate"))).items;
  await expect.poll(refusals, { timeout: 45_000 }).not.toEqual([]);
  // From here on it makes no Pod, because it waits for the first to count as available.
  await admin.patch(path, { spec: { minReadySeconds: 500, ...runAs(null) } });
  await sleep(6000);
  await cs.until(await cs.run(space.scale("app", 3, "StatefulSet")), {
    health: "progressing",
    healthDetail: expect.stringMatching(/^StatefulSet \S+: (?!.*refused)/),
  });
});

test("names a fault while it may still pass, and keeps it once a later change has taken over", async ({
  cs,
  space,
}) => {
  await cs.configure({ execution: { faultGrace: "1h" } });
  await space.deploy("app", 1);
  const setImage = (image) =>
    cs.run({ type: "set-image", namespace: space.name, kind: "deploy", name: "app", container: "app", image });
  const change = await setImage(broken);
  await cs.until(change, { health: "progressing", healthDetail: expect.stringContaining("ImagePullBackOff") });
  await cs.configure({ execution: { faultGrace: "1s" } });
  await cs.until(change, { health: "degraded" });
  await setImage("registry.example.com/app:2");
  await cs.until(change, {
    healthFinal: true,
    healthDetail: expect.stringMatching(/ImagePullBackOff.*A later change/),
  });
});

test("a stack's history marks the revision whose rollout was degraded", async ({ cs, space }) => {
  await cs.configure({ execution: { faultGrace: "1s" } });
  await cs.until(await cs.run(stackOf(space, [workload("Deployment", "app", {}, broken)])), { health: "degraded" });
  await cs.run(stackOf(space, [workload("Deployment", "app")]));
  const { revisions } = await getStack(cs.viewer, idOf(space));
  expect(revisions.map(({ health }) => health === "degraded")).toEqual([false, true]);
});

test("a rollout that outlasts the deadline turns degraded", async ({ cs, space }) => {
  await cs.configure({ execution: { rolloutDeadline: "1s" } });
  await space.deploy("app", 0, { minReadySeconds: 500 });
  await cs.until(await cs.run(space.scale("app", 1)), {
    health: "degraded",
    healthDetail: expect.stringContaining("did not finish in time"),
  });
});

test("names the manager that undid the write, even after it was healthy", async ({ cs, space }) => {
  await space.deploy("app", 1);
  const change = await cs.until(await cs.run(space.scale("app", 2)), { health: "healthy" });
  await admin.apply(space.apps("deployments/app"), workload("Deployment", "app", { replicas: 1 }), "argocd-controller");
  await cs.until(change, {
    health: "reverted",
    healthDetail: expect.stringContaining('"argocd-controller" has changed spec.replicas'),
  });
});

test("sees the real autoscaler undo a scale past its maximum", async ({ cs, space }) => {
  await space.deploy("app", 1);
  const change = await cs.run(space.scale("app", 3));
  await admin.post(space.path("autoscaling/v2", "horizontalpodautoscalers"), autoscaler("app", 1, 2));
  await cs.until(change, { health: "reverted", healthDetail: expect.stringContaining("kube-controller-manager") });
});

test("names who undid a scale between the reads of the object and of its Scale", async ({ cs, space, proxy }) => {
  await space.deploy("app", 1);
  const change = await cs.run(space.scale("app", 2));
  proxy.intercept(async ({ url }) => {
    if (!url.endsWith("/scale")) return;
    proxy.intercept(undefined);
    await admin.patch(space.apps("deployments/app?fieldManager=someone-else"), { spec: { replicas: 3 } });
  });
  await cs.until(change, { health: "reverted", healthDetail: expect.stringContaining('"someone-else"') });
});

test("does not call a later change of its own a revert", async ({ cs, space }) => {
  await space.deploy("app", 1);
  const first = await cs.until(await cs.run(space.scale("app", 2)), { health: "healthy" });
  await cs.run(space.scale("app", 1));
  const row = () => cs.app.store.client.change.findUnique({ where: { id: first.id } });
  await expect.poll(row, { timeout: 60_000 }).toMatchObject({ healthCheckAt: null, health: "healthy" });
});
