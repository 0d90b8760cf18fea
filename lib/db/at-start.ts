import pRetry from "p-retry";
import type { Log } from "@/lib/runtime/log";
import { isDatabaseOutage } from "./errors";

/** A starting server can meet a failover, or stall for so long that the database hangs up. `work` must be repeatable. */
export function outlastOutage<Result>(work: () => Promise<Result>, log: Log, pauseMs = 1000): Promise<Result> {
  return pRetry(work, {
    retries: 3,
    minTimeout: pauseMs,
    shouldRetry({ error }) {
      if (!isDatabaseOutage(error)) return false;
      log.warn({ why: error.message }, "The database is unavailable. Trying again");
      return true;
    },
  });
}
