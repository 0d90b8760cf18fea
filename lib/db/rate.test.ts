import { expect, onTestFinished, test, vi } from "vitest";
import { newStore } from "@/testing/store";
import { admit, refund } from "./rate";

test("admits exactly the limit of simultaneous tries, for each key and window, and forgets old windows", async () => {
  const { store } = await newStore();
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const admitted = async (key) =>
    (await Promise.all(Array.from({ length: 5 }, () => admit(store, key, 3, 1000)))).filter(Boolean).length;
  expect([await admitted("a"), await admitted("\0".repeat(10_000))]).toEqual([3, 3]);

  await refund(store, ["a"]);
  vi.advanceTimersByTime(999);
  expect(await admitted("a")).toBe(1);
  vi.advanceTimersByTime(1);
  expect([await admitted("a"), await store.client.rateCount.count()]).toEqual([3, 1]);
});
