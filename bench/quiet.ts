import { cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

const lookMs = 400;
const quietShare = 0.75;

const idleMs = (): number => cpus().reduce((sum, { times }) => sum + times.idle, 0) / cpus().length;

/** Waits until the controllers have finished with earlier writes, so that one side does not pay for the other's. */
export async function untilQuiet(longestMs = 10_000): Promise<void> {
  for (let waited = 0; waited < longestMs; waited += lookMs) {
    const before = idleMs();
    await sleep(lookMs);
    if (idleMs() - before > lookMs * quietShare) return;
  }
  console.error("The machine is still busy, so the next figure may be too high.");
}
