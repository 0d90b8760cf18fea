import { DatabaseOutage } from "@/lib/db/errors";
import { messageOf } from "@/lib/runtime/errors";

// SQLSTATEs: a lost connection, no resources, a shutdown or timeout, a fault of the system, a standby after a
// failover, a transaction that took too long, a lock that was not given in time, and a login that is refused.
const outageStates = /^(08|53|57|58|25006|25P03|25P04|55P03|28)/;

function isRefusedStatement(error: unknown): boolean {
  const cause = error instanceof Error ? error.cause : undefined;
  // The adapter gives `originalCode` to what PostgreSQL answered. Any other error means that no answer came.
  if (typeof cause !== "object" || cause === null || !("originalCode" in cause)) return false;
  return !outageStates.test(String(cause.originalCode));
}

export function rethrowOutage(error: unknown): never {
  if (isRefusedStatement(error)) throw error;
  throw new DatabaseOutage(`The database does not answer: ${messageOf(error)}`);
}
