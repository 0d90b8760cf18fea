import { setTimeout as sleep } from "node:timers/promises";
import { isClusterError, isOutage } from "@/lib/cluster/error";
import { loadChange } from "@/lib/db/changes";
import { readCheckedPlan } from "@/lib/db/documents";
import { isStorageError } from "@/lib/db/errors";
import { extendLease, LeaseLost, type Lease } from "@/lib/db/queue";
import { reportError } from "@/lib/db/report";
import { messageOf } from "@/lib/runtime/errors";
import { findingsOfInput, isInvalidInput, isProblem } from "@/lib/wire/problem";
import { durationMs } from "@/lib/workflow/duration";
import { cancelled, failed, type Ending } from "./ending";
import type { Engine } from "./engine";
import { execute } from "./execute";
import { finish } from "./finish";
import { Journal } from "./journal";

const firstWaitMs = 250;
const longestWaitMs = 5000;

function endingOfError({ store }: Engine, error: unknown): Ending {
  if (isInvalidInput(error)) {
    return failed(
      `The stored change is not valid. ${findingsOfInput(error)
        .map(({ message }) => message)
        .join(" ")}`,
    );
  }
  if (!isProblem(error) && !isClusterError(error)) store.log.error({ err: error }, "A run failed unexpectedly");
  return failed(messageOf(error));
}

/** An outage is no verdict on the change, so the run waits for the cluster, for a while. */
async function executeThroughOutages(
  engine: Engine,
  lease: Lease,
  journal: Journal,
  stopping: AbortSignal,
): Promise<Ending> {
  const giveUpAt = Date.now() + durationMs(engine.config().execution.waitForCluster);
  for (let waitMs = firstWaitMs; ; waitMs = Math.min(waitMs * 2, longestWaitMs)) {
    const change = await loadChange(engine.store, lease.changeId);
    try {
      return await execute(engine, change, journal, stopping);
    } catch (error) {
      if (stopping.aborted || error instanceof LeaseLost || isStorageError(error)) throw error;
      if (!isOutage(error) || Date.now() >= giveUpAt) return endingOfError(engine, error);
      if (change.cancelRequested) {
        const { steps } = await readCheckedPlan(engine.store, change);
        if (!steps.some(({ id }) => journal.isHalfReplaced(id))) return cancelled;
      }
      await journal.waiting(`Waiting for the cluster. ${messageOf(error)}`);
      await sleep(waitMs, undefined, { signal: stopping });
    }
  }
}

/** Runs a claimed change to its end. If it cannot, the lease lapses and a worker resumes from the journal. */
export async function runChange(engine: Engine, lease: Lease, leaseMs: number, stopping: AbortSignal): Promise<void> {
  const { store } = engine;
  const renew = (): Promise<unknown> =>
    extendLease(store, lease, leaseMs).catch((err: unknown) => reportError(store, err, "Could not renew a lease"));
  const heartbeat = setInterval(renew, leaseMs / 4);
  try {
    const journal = await Journal.load(store, lease, await loadChange(store, lease.changeId));
    await finish(engine, lease, journal, await executeThroughOutages(engine, lease, journal, stopping));
  } catch (error) {
    if (stopping.aborted) await extendLease(store, lease, 0);
    else if (error instanceof LeaseLost)
      store.log.warn({ change: lease.changeId }, "Another worker took the change over");
    else throw error;
  } finally {
    clearInterval(heartbeat);
  }
}
