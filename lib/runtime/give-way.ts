import { setImmediate as nextTurn } from "node:timers/promises";

const longestTurnMs = 4;
// A request takes several turns of the event loop, and would wait for the long work in each. Empty turns cost little.
const turnsForOthers = 8;

let turnStarted: number | undefined;

/** Call it between the items of long work that never waits. Every few milliseconds it lets other requests be served. */
export async function giveWay(): Promise<void> {
  // Each waits by itself and looks again. Woken together, all would pass before the first had done its work.
  while (turnStarted !== undefined && performance.now() - turnStarted > longestTurnMs) await nextTurn();
  if (turnStarted !== undefined) return;
  turnStarted = performance.now();
  void letOthersFinish();
}

async function letOthersFinish(): Promise<void> {
  for (let turn = 0; turn < turnsForOthers; turn += 1) await nextTurn();
  turnStarted = undefined;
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
