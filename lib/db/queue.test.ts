import { expect, onTestFinished, test } from "vitest";
import { install } from "@/testing/installation";
import { newStore } from "@/testing/store";
import { moveChange, storeChange } from "@/testing/stored-changes";
import { behindRunning, claimable } from "./queue";

test("only an approved change with a running one's target, in the same cluster, is behind it", async () => {
  const cs = await install();
  onTestFinished(cs.close);
  const stored = async (status, where) => moveChange(cs, await storeChange(cs, where), { status }, "change.approved");
  await stored("running", { namespaces: ["shop"] });
  await stored("succeeded", { namespaces: ["bank"] });
  const behind = await stored("approved", { namespaces: ["bank", "shop"] });
  await stored("approved", { namespaces: ["bank"] });
  await stored("approved", { namespaces: ["shop"], cluster: "other" });
  await stored("pending", { namespaces: ["shop"] });
  expect([...(await behindRunning(cs.app.store))]).toEqual([behind.id]);
});

test("a long line of queries lets the event loop turn while it is worked off", async () => {
  const { store } = await newStore();
  await claimable(store, new Date());
  let answered = 0;
  const seen = new Set();
  const looking = setInterval(() => seen.add(answered), 0);
  await Promise.all(Array.from({ length: 500 }, () => claimable(store, new Date()).then(() => (answered += 1))));
  clearInterval(looking);
  expect([...seen].some((count) => count > 0 && count < 500)).toBe(true);
});
