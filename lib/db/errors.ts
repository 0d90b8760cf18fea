/** The database is away, full, too busy, or no longer for this release. If this came from a commit, the commit may still have happened. */
export class DatabaseOutage extends Error {
  override readonly name = "DatabaseOutage";
}

export function isDatabaseOutage(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  // P2028 is a transaction that could not begin or end in time. better-auth wraps what its queries meet.
  return (
    error.name === "DatabaseOutage" || ("code" in error && error.code === "P2028") || isDatabaseOutage(error.cause)
  );
}

/** The database failed, as opposed to what was asked of it being wrong. */
export function isStorageError(error: unknown): boolean {
  return error instanceof Error && /^(PrismaClient|DriverAdapter|Libsql|DatabaseOutage)/.test(error.name);
}
