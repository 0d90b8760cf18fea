import { setImmediate } from "node:timers/promises";

const longestTurnMs = 4;

let turn: { started: number; over: Promise<unknown> } | undefined;

/** Call it between the items of long work that never waits. Every few milliseconds it lets other requests be served. */
export async function giveWay(): Promise<void> {
  if (turn && performance.now() - turn.started > longestTurnMs) await turn.over;
  turn ??= { started: performance.now(), over: setImmediate().then(() => (turn = undefined)) };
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
