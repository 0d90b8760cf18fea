import { messageOf } from "@/lib/runtime/errors";
import { isDatabaseOutage } from "./errors";
import type { Store } from "./store";

const quietMs = 30_000;

/** Every poll, run and event stream meets the same outage, and their lines would bury the rest of the log. */
export function reportError({ outages, log }: Store, err: unknown, message: string, about: object = {}): void {
  if (!isDatabaseOutage(err)) return log.error({ err, ...about }, message);
  outages.isSuspected = true;
  if (Date.now() - outages.reportedAt < quietMs) return;
  outages.reportedAt = Date.now();
  log.error({ why: messageOf(err) }, "The database is unavailable");
}
