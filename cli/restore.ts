import { restoreDatabase } from "@/lib/db/restore";
import { createLog } from "@/lib/runtime/log";
import { readSettings } from "@/lib/runtime/settings";
import { print } from "./output";
import { storedKeys } from "./stored-keys";
import { userPath } from "./user-path";

export async function restore(path: string): Promise<void> {
  const settings = readSettings();
  if (settings.databaseUrl) {
    throw new Error("DATABASE_URL is set, and this command is for SQLite. Restore what pg_dump wrote with pg_restore.");
  }
  const file = userPath(path);
  const restored = await restoreDatabase(file, settings.dataDir, storedKeys(settings), createLog("silent"));
  const { replaced, stopped, chain } = restored;
  const lines = [
    `Restored ${file}`,
    replaced && `The database that it replaced is in ${replaced}`,
    stopped.length > 0 &&
      `Stopped, since they may have run after the backup: ${stopped.map((number) => `#${number}`).join(", ")}`,
    !chain.intact && `Its audit chain is broken. ${chain.why}`,
    "Users and tokens are as they were in the backup. Disable and revoke again what was disabled or revoked since.",
  ];
  print({ file, ...restored }, lines.filter(Boolean).join("\n"));
}
