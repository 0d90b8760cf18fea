import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { WorkQueue } from "./work-queue";

function queueOf(work: (item: number) => unknown, concurrency = 4) {
  const done: number[] = [];
  const queue = new WorkQueue<number>({
    concurrency,
    delayMs: 1,
    onError: () => {},
    work: async (item) => {
      await work(item);
      done.push(item);
    },
  });
  return { queue, done };
}

test("works through thousands of items, a bounded number at a time", async () => {
  let [active, peak] = [0, 0];
  const { queue, done } = queueOf(async () => {
    peak = Math.max(peak, ++active);
    await sleep(1);
    active--;
  }, 16);
  for (let item = 0; item < 3000; item++) queue.add(`${item}`, item);
  await vi.waitFor(() => expect(done).toHaveLength(3000), 10_000);
  expect(peak).toBe(16);
});

test("skips versions that were replaced or forgotten while waiting", async () => {
  const { queue, done } = queueOf(() => {});
  queue.add("gone", 0);
  queue.add("pod", 1);
  queue.add("pod", 2);
  queue.forget("gone");
  await vi.waitFor(() => expect(done).toEqual([2]));
});

test("takes up a version that arrives during the work only afterwards", async () => {
  const { queue, done } = queueOf(async (item) => {
    if (item !== 1) return;
    queue.add("pod", 2);
    await sleep(20);
  });
  queue.add("pod", 1);
  await vi.waitFor(() => expect(done).toEqual([1, 2]));
});

test("repeats work that failed", async () => {
  const { queue, done } = queueOf(vi.fn().mockRejectedValueOnce(new Error("away")));
  queue.add("pod", 1);
  await vi.waitFor(() => expect(done).toEqual([1]));
});

test("comes back to work that was put off, and takes a newer version at once", async () => {
  vi.useFakeTimers();
  try {
    const work = vi.fn(async () => "later" as const);
    const queue = new WorkQueue<number>({ concurrency: 1, delayMs: 1, onError: () => {}, work });
    queue.add("pod", 1);
    await vi.advanceTimersByTimeAsync(2500);
    queue.add("pod", 2);
    await vi.advanceTimersByTimeAsync(5);
    queue.forget("pod");
    await vi.advanceTimersByTimeAsync(10_000);
    expect(work.mock.calls.flat()).toEqual([1, 1, 2]);
  } finally {
    vi.useRealTimers();
  }
});
