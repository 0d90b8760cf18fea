import { beforeAll, expect, test } from "vitest";
import { deployment, said, unschedulable, warnings } from "@/testing/impact";
import { eventually } from "@/testing/installation";
import { ownCluster } from "@/testing/own-cluster";
import { applied, service, stackOf } from "@/testing/stacks";

// It fills the nodes and drains one.
let cs, admin;
beforeAll(async () => {
  const own = await ownCluster();
  ({ cs, admin } = own);
  return own.stop;
});

test("foresees that a drain's Pods fit nowhere else, and stays valid while they are replaced", async () => {
  const name = await admin.namespace("full");
  const path = `/api/v1/namespaces/${name}/pods`;
  const pods = async () => (await admin.get(path)).items;
  const running = (count) =>
    eventually(async () => {
      const now = await pods();
      expect(now.map(({ metadata, status }) => metadata.deletionTimestamp ?? status.phase)).toEqual(
        Array(count).fill("Running"),
      );
      return now;
    });
  const scale = (replicas) => ({ type: "scale", namespace: name, kind: "deploy", name: "big", replicas });
  // Each node has room for one.
  await applied(
    cs,
    stackOf({ name }, [deployment("big", 2, { resources: { requests: { cpu: "20" } } }), service("big")]),
  );
  const node = (await running(2))[0].spec.nodeName;
  const drain = { type: "drain", name: node };
  expect(warnings(await cs.plan(drain))).toEqual([]);

  expect(warnings((await applied(cs, scale(3))).plan)).toEqual([]);
  const doomed = (await running(3)).find(({ spec }) => spec.nodeName === node).metadata.name;
  expect(said(await cs.plan(scale(5)), "no-capacity")).toContain("2 of 2 new Pods");
  expect(warnings(await cs.plan({ type: "delete-pod", namespace: name, name: doomed }))).toEqual([]);
  expect(warnings(await cs.plan({ type: "cordon", name: node }))).toEqual([]);
  const taint = (effect) => ({
    type: "edit",
    kind: "node",
    name: node,
    patch: { spec: { taints: [{ key: "repair", effect }] } },
  });
  expect(warnings(await cs.plan(taint("NoSchedule")))).toEqual([]);
  expect(warnings(await cs.plan(taint("NoExecute")))).toEqual(["no-capacity"]);
  expect(warnings(await cs.plan({ type: "delete", kind: "node", name: node }))).toEqual(["no-capacity"]);

  const change = await cs.submit(drain);
  expect(change.plan.findings[0]).toMatchObject({ code: "no-capacity", target: { kind: "Deployment", name: "big" } });
  expect(change.plan.graph.nodes).toMatchObject([{ tier: "service" }, { tier: "workload", effect: "evict" }]);
  await admin.delete(`${path}/${doomed}`);
  await running(3);
  expect((await cs.finish(await cs.approve(change))).status).toBe("succeeded");
  await eventually(async () => expect(unschedulable(await pods())).toHaveLength(1));
});
