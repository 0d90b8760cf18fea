import pRetry from "p-retry";
import { loadChange } from "@/lib/db/changes";
import { readCheckedPlan } from "@/lib/db/documents";
import { isDatabaseOutage, reportError } from "@/lib/db/outages";
import { abandon, excuseLapse, extendLease, handBack, LeaseLost, underLease, type Claim } from "@/lib/db/queue";
import type { Store } from "@/lib/db/store";
import type { Engine } from "@/lib/engine";
import { crashed, endingOfError, mostCrashes, passUntilEnding, type Run } from "./execute";
import { finish } from "./finish";
import { Journal } from "./journal";
import { runStages } from "./run-stages";
import { failed, type Ending, type Shutdown } from "./task";

function unlessAborted(work: Promise<void>, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

async function excuseOnceBack(store: Store, claim: Claim, pauseMs: number, stopping: AbortSignal): Promise<void> {
  await pRetry(() => excuseLapse(store, claim), {
    retries: Infinity,
    minTimeout: pauseMs,
    maxTimeout: pauseMs,
    shouldRetry: ({ error }) => isDatabaseOutage(error) && !stopping.aborted,
  });
}

/** A run is at rest while it waits, as for a cluster or a disruption budget. */
export type RunUnderWay = { done: Promise<void>; isAtRest(): boolean };

/** Runs a claimed change to its end. If it cannot, the lease lapses and a worker resumes from the journal. */
export function runChange(engine: Engine, claim: Claim, leaseMs: number, shutdown: Shutdown): RunUnderWay {
  const { store } = engine;
  const atWork = new Set<Journal>();
  let metOutage = false;

  async function toTheEnd(): Promise<void> {
    // Even failing it in the usual way has lost a worker.
    if (claim.crashes > mostCrashes)
      return underLease(store, claim, (tx, change) => abandon(tx, change, `${crashed} Check its steps by hand.`));
    const change = await loadChange(store, claim.changeId);
    const journal = await Journal.load(store, claim, change);
    let run: Run | undefined;
    async function follow(): Promise<Ending> {
      const whole = await readCheckedPlan(store, change);
      run = { engine, claim, journal, reviewed: whole, whole, ...shutdown };
      // The plan is sealed for this run of this change, and so is the digest in it.
      if (whole.digest !== change.digest) return failed("The stored plan is not the one that was approved.");
      if (whole.stages) return runStages(run, atWork);
      atWork.add(journal);
      return passUntilEnding(run);
    }
    const ending = await follow().catch((error: unknown) => endingOfError({ engine, ...shutdown }, error));
    // A sequence's parts have kept journals of their own.
    await finish(engine, run?.whole.stages ? await Journal.load(store, claim, change) : journal, run?.reviewed, ending);
  }

  async function renew(): Promise<void> {
    try {
      if (await extendLease(store, claim, leaseMs)) metOutage = false;
    } catch (error) {
      metOutage ||= isDatabaseOutage(error);
      reportError(store, error, "Could not renew a lease");
    }
  }

  async function holdLease(): Promise<void> {
    const heartbeat = setInterval(renew, leaseMs / 4);
    try {
      // A request that hangs must not keep the lease from being handed back before the process ends.
      await unlessAborted(toTheEnd(), shutdown.outOfTime).finally(() => clearInterval(heartbeat));
    } catch (error) {
      if (shutdown.stopping.aborted) return handBack(store, claim);
      if (error instanceof LeaseLost) store.log.warn({ change: claim.changeId }, "Another worker took the change over");
      else reportError(store, error, "A run was cut short, and will be resumed", { change: claim.changeId });
      if (isDatabaseOutage(error) || metOutage) await excuseOnceBack(store, claim, leaseMs / 20, shutdown.stopping);
    }
  }

  return { done: holdLease(), isAtRest: () => atWork.size > 0 && [...atWork].every(({ isAtRest }) => isAtRest) };
}
