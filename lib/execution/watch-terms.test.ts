import { expect, onTestFinished, test } from "vitest";
import { install } from "@/testing/installation";
import { finding } from "@/testing/plans";
import { storeChange } from "@/testing/stored-changes";
import { reviewTerms } from "./watch-terms";

const blocking = { policy: { blockers: [{ codes: ["downtime"] }] } };

async function approvedAndWaiting() {
  const cs = await install();
  onTestFinished(cs.close);
  const change = await cs.approve(await cs.read(await storeChange(cs, { findings: [finding("warning", "downtime")] })));
  const moves = async () => (await cs.read(change)).timeline.slice(2).map(({ action }) => action);
  return { cs, change, moves };
}

const hourMs = 3_600_000;
const backdate = (cs, { id }, hours) =>
  cs.app.store.client.approval.updateMany({
    where: { changeId: id },
    data: { at: new Date(Date.now() - hours * hourMs) },
  });

test("replicas with different policies do not take turns, and the change is approved again once they agree", async () => {
  const { cs, moves } = await approvedAndWaiting();
  const old = cs.app.config();
  const replicas = [cs.app, { ...cs.app, config: () => old }];
  const seen = [];
  async function round() {
    for (const [i, replica] of replicas.entries()) seen[i] = await reviewTerms(replica, seen[i]);
  }
  await round();
  await cs.configure(blocking);
  for (let i = 0; i < 3; i += 1) await round();
  expect(await moves()).toEqual(["change.reopened"]);
  await cs.configure({});
  await round();
  expect(await moves()).toEqual(["change.reopened", "change.terms-met"]);
});

test("an edit that has not settled moves nothing until it has", async () => {
  const { cs, moves } = await approvedAndWaiting();
  await cs.configure(blocking);
  const seen = await reviewTerms({ ...cs.app, isConfigSettling: () => true });
  expect(await moves()).toEqual([]);
  await reviewTerms(cs.app, seen);
  expect(await moves()).toEqual(["change.reopened"]);
});

test("a change that is approved again has the time that its approval had left, and no more", async () => {
  const { cs, change } = await approvedAndWaiting();
  await cs.configure(blocking);
  await reviewTerms(cs.app);
  await backdate(cs, change, 23);
  await cs.configure({});
  await reviewTerms(cs.app);
  const { status, approvals, expiresAt } = await cs.read(change);
  expect([status, Date.parse(expiresAt) - Date.parse(approvals[0].at)]).toEqual(["approved", 24 * hourMs]);
});

test.for([
  ["auto", "expired"],
  [{ at: "2999-01-01T00:00:00.000Z" }, "approved"],
])("lowered terms, with an approval older than its expiry and the run %j, leave it %s", async ([run, status]) => {
  const cs = await install();
  onTestFinished(cs.close);
  await cs.configure({ policy: { approvals: 2 } });
  const change = await cs.approve(await cs.read(await storeChange(cs, { run })));
  await backdate(cs, change, 25);
  await cs.configure({});
  await reviewTerms(cs.app);
  expect((await cs.read(change)).status).toBe(status);
});
