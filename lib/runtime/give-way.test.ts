import { expect, test } from "vitest";
import { giveWay } from "./give-way";

test("lets the event loop turn between long items, however many wait", async () => {
  let turn = 0;
  let next = setImmediate(function count() {
    turn += 1;
    next = setImmediate(count);
  });
  const turns = new Set();
  async function work() {
    await giveWay();
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 6);
    await giveWay();
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 6);
    turns.add(turn);
  }
  await Promise.all([0, 1, 2, 3, 4].map(work));
  clearImmediate(next);
  expect(turns.size).toBe(5);
});
