import { existsSync } from "node:fs";
import { link, mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { createClient, LibsqlError } from "@libsql/client";
import type { Keys } from "@/lib/runtime/keys";
import type { Log } from "@/lib/runtime/log";
import type { Settings } from "@/lib/runtime/settings";
import type { ChainState } from "@/lib/wire/audit";
import { verifyChain } from "./audit";
import { copyDatabase } from "./backup";
import { OlderDatabase } from "./migrate";
import { recordRestore } from "./restored";
import { databaseFile } from "./sqlite";
import { closeStore, openStore, type Store } from "./store";

export type Marked = {
  /** The numbers of the changes that were approved or running in the backup. */
  stopped: number[];
  chain: ChainState;
};

type Restoration = Marked & {
  /** The folder that now holds the database which was there before. */
  replaced: string | null;
};

function markAndClose(store: Store, source: string): Promise<Marked> {
  return recordRestore(store, source)
    .then(async (stopped) => ({ stopped, chain: await verifyChain(store) }))
    .finally(() => closeStore(store));
}

/** For a database that something else put back. An older one is upgraded, but none is created. */
export async function markRestored(
  location: Pick<Settings, "dataDir" | "databaseUrl">,
  keys: Keys,
  log: Log,
): Promise<Marked> {
  const store = await openStore(location, keys, log, { asItIs: true }).catch((error: unknown) =>
    error instanceof OlderDatabase ? openStore(location, keys, log) : Promise.reject(error),
  );
  return markAndClose(store, "Restored outside Countersign");
}

/** SQLite leaves WAL mode only when no other connection is open, so this needs no lock file that could go stale. */
async function requireUnused(file: string): Promise<void> {
  const client = createClient({ url: pathToFileURL(file).href });
  try {
    await client.execute("PRAGMA journal_mode = DELETE");
  } catch (error) {
    const code = error instanceof LibsqlError ? error.code : "";
    if (code === "SQLITE_BUSY") throw new Error(`${file} is in use. Stop the server first.`);
    // A damaged database is the usual reason to restore.
    if (code !== "SQLITE_NOTADB" && code !== "SQLITE_CORRUPT") throw error;
  } finally {
    client.close();
  }
}

/** By links, so that at no moment is there no database for a server to find. */
async function setAside(dataDir: string): Promise<string | null> {
  const file = databaseFile(dataDir);
  if (existsSync(file)) await requireUnused(file);
  const present = ["", "-wal", "-shm", "-journal"].map((suffix) => file + suffix).filter((path) => existsSync(path));
  if (present.length === 0) return null;
  const folder = await mkdtemp(join(dataDir, `replaced-${new Date().toISOString().slice(0, 10)}-`));
  for (const path of present) await (path === file ? link : rename)(path, join(folder, basename(path)));
  return folder;
}

/** The backup is checked and upgraded as a copy, so a refusal leaves both it and the present database as they were. */
export async function restoreDatabase(backup: string, dataDir: string, keys: Keys, log: Log): Promise<Restoration> {
  await mkdir(dataDir, { recursive: true, mode: 0o700 });
  const staging = await mkdtemp(join(dataDir, "restoring-"));
  try {
    await copyDatabase(backup, databaseFile(staging));
    const outcome = await markAndClose(await openStore({ dataDir: staging }, keys, log), basename(backup));
    // One file with no write-ahead log beside it, which a single rename puts in place.
    const ready = join(staging, "ready.db");
    await copyDatabase(databaseFile(staging), ready);
    const replaced = await setAside(dataDir);
    await rename(ready, databaseFile(dataDir));
    return { replaced, ...outcome };
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}
