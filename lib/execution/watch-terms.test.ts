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
  return { cs, moves };
}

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
