import { dueForDriftCheck, takeDriftCheck } from "@/lib/db/drift";
import { claim, claimable, dueForHealthCheck, resumeDroppedWatches, takeHealthCheck } from "@/lib/db/queue";
import { reportError } from "@/lib/db/report";
import { dueForStackHealth, takeStackHealth } from "@/lib/db/stack-health";
import { stackName, type StackId } from "@/lib/intents/stack";
import type { Engine } from "./engine";
import { expireOverdue } from "./expire";
import { isHeld } from "./hold";
import { Jobs } from "./jobs";
import { runChange } from "./run-change";
import { checkStackHealth } from "./stack-health";
import { checkDrift } from "./watch-drift";
import { checkHealth } from "./watch-health";

export type Worker = { stop(): Promise<void> };
export type WorkerOptions = { leaseMs?: number; pollMs?: number };

function jobOf(stack: StackId): { id: string; cluster: string } {
  return { id: `${stack.cluster}/${stackName(stack)}`, cluster: stack.cluster };
}

/** The database is the queue. The worker polls it, and also looks whenever any replica stores a change. */
export function startWorker(engine: Engine, { leaseMs = 10_000, pollMs = 500 }: WorkerOptions = {}): Worker {
  const { store } = engine;
  const stopping = new AbortController();
  const report = (err: unknown): void => reportError(store, err, "The worker met an error, and will try again");
  const [runs, healthChecks, driftChecks] = [new Jobs(8, report), new Jobs(8, report), new Jobs(1, report)];
  const stackLooks = new Jobs(2, report);

  async function look(): Promise<void> {
    await expireOverdue(store);
    for (const change of await claimable(store, new Date())) {
      if (stopping.signal.aborted || !runs.admits(change) || (await isHeld(engine, change.id))) continue;
      const lease = await claim(store, change.id, leaseMs);
      if (lease) runs.add(change, runChange(engine, lease, leaseMs, stopping.signal).finally(wake));
    }
    for (const change of await dueForHealthCheck(store, new Date())) {
      if (!healthChecks.admits(change) || !(await takeHealthCheck(store, change.id))) continue;
      healthChecks.add(change, checkHealth(engine, change.id));
    }
    for (const stack of await dueForDriftCheck(store, new Date())) {
      const job = jobOf(stack);
      if (driftChecks.admits(job) && (await takeDriftCheck(store, stack)))
        driftChecks.add(job, checkDrift(engine, stack));
    }
    for (const stack of await dueForStackHealth(store, new Date())) {
      const job = jobOf(stack);
      if (stackLooks.admits(job) && (await takeStackHealth(store, stack)))
        stackLooks.add(job, checkStackHealth(engine, stack));
    }
  }

  let looking = resumeDroppedWatches(store).catch(report);
  let queued = false;
  function wake(): void {
    if (queued) return;
    queued = true;
    looking = looking.then(async () => {
      queued = false;
      if (!stopping.signal.aborted) await look().catch(report);
    });
  }

  // A run gives notice of each batch of writes, and none of those can free other work. Its end wakes the worker.
  const onChange = ({ id }: { id: string }): void => void (runs.has(id) || wake());
  const timer = setInterval(wake, pollMs);
  store.notices.on("change", onChange);
  wake();
  return {
    async stop() {
      stopping.abort();
      clearInterval(timer);
      store.notices.off("change", onChange);
      await looking;
      await Promise.all([runs.settled(), healthChecks.settled(), driftChecks.settled(), stackLooks.settled()]);
    },
  };
}
