import { messageOf } from "@/lib/runtime/errors";
import { isDatabaseOutage } from "./errors";
import type { Store } from "./store";

const quietMs = 30_000;
const reportedAt = new WeakMap<Store["database"], number>();

/** Every poll, run and event stream meets the same outage, and their lines would bury the rest of the log. */
export function reportError({ database, log }: Store, err: unknown, message: string, about: object = {}): void {
  if (!isDatabaseOutage(err)) return log.error({ err, ...about }, message);
  if (Date.now() - (reportedAt.get(database) ?? 0) < quietMs) return;
  reportedAt.set(database, Date.now());
  log.error({ why: messageOf(err) }, "The database is unavailable");
}
