import { expect, vi } from "vitest";
import { claim, excuseLapse } from "@/lib/db/queue";
import { admin, isWrite, test, writesThrough } from "@/testing/cluster-test";
import { eventually } from "@/testing/installation";
import { configMap, service, stackOf } from "@/testing/stacks";

const edit = async (cs, space, name) => {
  await admin.post(space.core("configmaps"), configMap(name));
  return cs.approved({ type: "edit", namespace: space.name, kind: "cm", name, patch: { data: { key: "new" } } });
};
const rowOf = (cs, { id }) => cs.app.store.client.change.findUnique({ where: { id } });
const actionsOf = async (cs, change) => (await cs.read(change)).timeline.map(({ action }) => action);

/** All that a killed worker leaves behind is a lease that nobody renews. */
async function crash(cs, { id }, times) {
  for (let count = 0; count < times; count += 1) expect(await claim(cs.app.store, id, 0)).toBeDefined();
}

function holdRequests(proxy, fits) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const reached = new Promise((resolve) =>
    proxy.intercept((request) => (fits(request) ? (resolve(), released) : undefined)),
  );
  return { reached, release };
}

test("a change that has crashed three workers fails with the reason, and one that crashed two runs", async ({
  cs,
  space,
  proxy,
}) => {
  const [guilty, bystander] = [await edit(cs, space, "guilty"), await edit(cs, space, "bystander")];
  await crash(cs, guilty, 3);
  await crash(cs, bystander, 2);
  proxy.requests.length = 0;
  const statusDetail = expect.stringMatching(/crashed 3 times in a row.*Nothing was written/);
  expect(await cs.finish(guilty)).toMatchObject({ status: "failed", statusDetail });
  expect((await cs.finish(bystander)).status).toBe("succeeded");
  expect(proxy.requests.filter(({ url }) => url.includes("guilty"))).toEqual([]);
});

test("a change whose run cannot even be loaded is failed too", async ({ cs, space }) => {
  const change = await edit(cs, space, "a");
  const stepId = change.plan.steps[0].id;
  const data = {
    changeId: change.id,
    runNumber: 1,
    taskId: stepId,
    stepId,
    state: "sending",
    cluster: "sandbox",
    sealedAttempt: "damaged",
    at: new Date(),
  };
  await cs.app.store.client.journalEntry.create({ data });
  cs.work({ leaseMs: 200 });
  const statusDetail = expect.stringContaining("Check its steps by hand");
  expect(await cs.finish(change)).toMatchObject({ status: "failed", statusDetail, results: [{ state: "unknown" }] });
});

test("a last try waits for the runs at work, and nothing starts beside it", async ({ cs, space, proxy }) => {
  const [earlier, suspect] = [await edit(cs, space, "earlier"), await edit(cs, space, "suspect")];
  await crash(cs, suspect, 1);
  await claim(cs.app.store, suspect.id, 600_000);
  const holdsEarlier = holdRequests(proxy, isWrite);
  cs.work({ pollMs: 20 });
  await holdsEarlier.reached;
  await cs.app.store.client.change.update({ where: { id: suspect.id }, data: { leaseUntil: new Date(0) } });
  const later = await edit(cs, space, "later");
  const holdsSuspect = holdRequests(proxy, isWrite);
  holdsEarlier.release();
  await holdsSuspect.reached;
  const last = await edit(cs, space, "last");
  holdsSuspect.release();
  await Promise.all([later, last].map(cs.finish));

  const trail = await cs.app.store.client.auditEntry.findMany({ orderBy: { seq: "asc" } });
  const at = ({ id }, action) => trail.findLastIndex((one) => one.changeId === id && one.action === `change.${action}`);
  expect(at(suspect, "resumed")).toBeGreaterThan(at(earlier, "succeeded"));
  expect(Math.min(at(later, "started"), at(last, "started"))).toBeGreaterThan(at(suspect, "succeeded"));
});

test("a last try that waits for its cluster holds nothing up, and is no longer suspect", async ({
  cs,
  space,
  proxy,
}) => {
  const [suspect, other] = [await edit(cs, space, "suspect"), await edit(cs, space, "other")];
  await crash(cs, suspect, 2);
  proxy.intercept(({ url }) => (url.includes("suspect") ? "drop" : undefined));
  expect((await cs.finish(other)).status).toBe("succeeded");
  expect(await rowOf(cs, suspect)).toMatchObject({ status: "running", crashes: 0 });
});

test("a step that is written starts the count anew", async ({ cs, space, proxy }) => {
  const change = await cs.approved(stackOf(space, [configMap("a"), service("web")]));
  await crash(cs, change, 2);
  const { reached, release } = holdRequests(proxy, (request) => isWrite(request) && request.url.includes("services"));
  cs.work();
  await reached;
  expect((await rowOf(cs, change)).crashes).toBe(0);
  release();
});

test("shutdowns are no crashes, even those that cut a request off", async ({ cs, space, proxy }) => {
  const change = await edit(cs, space, "a");
  for (let count = 0; count < 4; count += 1) {
    const { reached } = holdRequests(proxy, ({ url }) => url.includes("dryRun"));
    cs.work({ graceMs: 0 });
    await reached;
    await cs.stopWorkers();
  }
  proxy.intercept(undefined);
  expect([(await cs.finish(change)).status, writesThrough(proxy).length]).toEqual(["succeeded", 1]);
  expect((await actionsOf(cs, change)).filter((action) => action === "change.resumed")).toHaveLength(4);
});

test.skipIf(process.env.COUNTERSIGN_TEST_POSTGRES === "all")(
  "outages of the database are no crashes, and are logged once, with no stack",
  async ({ cs, space, proxy }) => {
    const { client, log } = cs.app.store;
    const change = await edit(cs, space, "a");
    const logged = vi.spyOn(log, "error");
    const transactions = vi.spyOn(client, "$transaction");
    const refusals = () => transactions.mock.settledResults.filter(({ type }) => type === "rejected").length;
    let outages = 0;
    proxy.intercept(async ({ url }) => {
      if (!url.includes("dryRun") || outages === 3) return;
      outages += 1;
      // Like a full disk, this leaves reads working.
      await client.$queryRaw`PRAGMA query_only = 1`;
    });
    cs.work({ leaseMs: 400, pollMs: 20 });
    for (let count = 1; count <= 3; count += 1) {
      await eventually(() => expect([outages, refusals()]).toEqual([count, count]));
      await client.$queryRaw`PRAGMA query_only = 0`;
    }
    expect((await cs.finish(change)).status).toBe("succeeded");
    expect(logged.mock.calls).toEqual([[{ why: expect.stringContaining("READONLY") }, "The database is unavailable"]]);
  },
);

test("a worker that outlived an outage takes back the crash that another has counted", async ({ cs, space }) => {
  const change = await edit(cs, space, "a");
  const lapsed = await claim(cs.app.store, change.id, 0);
  expect((await claim(cs.app.store, change.id, 600_000)).crashes).toBe(1);
  await excuseLapse(cs.app.store, lapsed);
  await eventually(async () =>
    expect(await rowOf(cs, change)).toMatchObject({ crashes: 0, leaseId: expect.any(String) }),
  );
});
