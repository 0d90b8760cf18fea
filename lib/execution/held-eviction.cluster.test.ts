import { expect } from "vitest";
import { cancelChange } from "@/lib/services/changes/control";
import { admin, codes, test } from "@/testing/cluster-test";
import { holdEvictions } from "@/testing/eviction-webhook";

const waiting = {
  status: "running",
  statusDetail: expect.stringMatching(/held back.*mover\.example\.com.*being moved/),
};

async function evictionOf(space) {
  await space.deploy("cart", 1);
  return { type: "delete-pod", namespace: space.name, name: (await space.pods())[0].metadata.name };
}

test("warns of a webhook that holds an eviction back, sends it, and waits until the operator has moved the Pod", async ({
  cs,
  space,
}) => {
  const intent = await evictionOf(space);
  const operator = await holdEvictions(admin, space.name);
  expect(codes(await cs.plan({ ...intent, force: true }))).toContain("warning eviction-held");
  const change = await cs.approved(intent);
  expect([codes(change.plan), operator.evictions]).toEqual([expect.arrayContaining(["warning eviction-held"]), []]);
  cs.work();
  await cs.until(change, waiting);
  expect(operator.evictions).toContain(intent.name);
  await admin.delete(space.core(`pods/${intent.name}`));
  expect(await cs.finish(change)).toMatchObject({ status: "succeeded", results: [{ state: "written" }] });
});

test("a hold that begins after the review makes nothing stale, and the eviction is sent again", async ({
  cs,
  space,
}) => {
  const change = await cs.approved(await evictionOf(space));
  const operator = await holdEvictions(admin, space.name);
  cs.work();
  await cs.until(change, waiting);
  operator.holds = false;
  expect([(await cs.finish(change)).status, operator.evictions.length > 1]).toEqual(["succeeded", true]);
});

test("a hold that no dry run shows ends with a cancel or the deadline, and leaves no step in doubt", async ({
  cs,
  space,
}) => {
  const intent = await evictionOf(space);
  (await holdEvictions(admin, space.name)).holdsDryRuns = false;
  const change = await cs.approved(intent);
  cs.work();
  await cs.until(change, waiting);
  await cs.stopWorkers();
  await cancelChange(cs.developer, { id: change.id });
  expect(await cs.finish(change)).toMatchObject({ status: "cancelled", results: [] });

  await cs.configure({ execution: { drainDeadline: "1s" } });
  const statusDetail = expect.stringMatching(/still held back after 1s.*being moved/);
  expect(await cs.run(intent)).toMatchObject({ status: "failed", statusDetail });
});
