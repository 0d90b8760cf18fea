import { setImmediate as nextTurn } from "node:timers/promises";

const longestTurnMs = 4;

let turnStarted: number | undefined;

/** Call it between the items of long work that never waits. Every few milliseconds it lets other requests be served. */
export async function giveWay(): Promise<void> {
  // Each waits by itself and looks again. Woken together, all would pass before the first had done its work.
  while (turnStarted !== undefined && performance.now() - turnStarted > longestTurnMs) await nextTurn();
  if (turnStarted !== undefined) return;
  turnStarted = performance.now();
  setImmediate(() => (turnStarted = undefined));
}

/** For a generator that works long, but little for each item. */
export async function takeAll<Item>(items: Iterable<Item>): Promise<Item[]> {
  const taken: Item[] = [];
  for (const item of items) {
    taken.push(item);
    await giveWay();
  }
  return taken;
}
