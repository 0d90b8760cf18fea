import { setTimeout as sleep } from "node:timers/promises";
import type { Server } from "@/e2e/setup/server";

// Longer than a lease, so that another worker takes the change over.
const pastLeaseMs = 12_000;
const writesBetweenFaults = 8;

type ProcessFaults = { atWrite(server: Server): Promise<void>; settled(): Promise<void> };

/** Strikes, one fault at a time, the server that has just sent a write: the moment at which it knows least. */
export function processFaults(tally: (fault: string) => void, restartDatabase?: () => Promise<void>): ProcessFaults {
  type Strike = { name: string; holdsWriteMs: number; run(server: Server): Promise<void> };
  const kill = (server: Server): Promise<void> => server.kill().then(server.restart);
  async function pause(server: Server): Promise<void> {
    server.signal("SIGSTOP");
    await sleep(pastLeaseMs);
    server.signal("SIGCONT");
  }
  const strikes: Strike[] = [
    { name: "server killed", holdsWriteMs: 0, run: kill },
    ...(restartDatabase ? [{ name: "database restarted", holdsWriteMs: 0, run: restartDatabase }] : []),
    { name: "server paused, its write arriving late", holdsWriteMs: pastLeaseMs, run: pause },
    { name: "server killed, its write arriving late", holdsWriteMs: pastLeaseMs, run: kill },
    { name: "server paused", holdsWriteMs: 0, run: pause },
  ];

  let underWay: Promise<void> = Promise.resolve();
  let untilNext = 2;
  return {
    async atWrite(server) {
      const [strike] = strikes;
      if (!strike || (untilNext -= 1) !== 0) return;
      strikes.push(...strikes.splice(0, 1));
      tally(strike.name);
      underWay = strike.run(server).then(() => void (untilNext = writesBetweenFaults));
      await sleep(strike.holdsWriteMs);
    },
    settled: () => underWay,
  };
}
