import { expect } from "vitest";
import { admin, codes, test } from "@/testing/cluster-test";
import { eventually } from "@/testing/installation";
import { workload } from "@/testing/objects";

for (const kind of ["Deployment", "StatefulSet", "DaemonSet"]) {
  test(`a restart replaces every Pod of a ${kind}`, async ({ cs, space }) => {
    await admin.post(space.apps(`${kind.toLowerCase()}s`), workload(kind, "app"));
    const before = await eventually(async () => {
      const pods = await space.pods();
      expect(pods.filter(({ status }) => status.phase === "Running")).toHaveLength(kind === "DaemonSet" ? 3 : 1);
      return pods.map(({ metadata }) => metadata.uid);
    });
    const change = await cs.run(space.restart("app", kind));
    expect(change.plan.steps[0].fields).toEqual([
      { path: 'spec.template.metadata.annotations."kubectl.kubernetes.io/restartedAt"', deferred: true },
    ]);
    await cs.until(change, { status: "succeeded", health: "healthy" });
    const after = (await space.pods()).filter(({ metadata }) => !metadata.deletionTimestamp);
    expect(after.filter(({ metadata }) => !before.includes(metadata.uid))).toHaveLength(before.length);
  });
}

test("refuses a restart that would restart nothing", async ({ cs, space }) => {
  await admin.post(space.apps("deployments"), workload("Deployment", "paused", { paused: true }));
  await admin.post(space.apps("replicasets"), workload("ReplicaSet", "plain", { replicas: 0 }));
  await admin.post(
    space.apps("statefulsets"),
    workload("StatefulSet", "manual", { replicas: 0, updateStrategy: { type: "OnDelete" } }),
  );
  for (const intent of [
    space.restart("paused"),
    space.restart("plain", "rs"),
    space.restart("manual", "sts"),
    space.restart("default", "sa"),
  ]) {
    expect(codes(await cs.plan(intent))).toEqual(["blocker not-restartable"]);
  }
});
