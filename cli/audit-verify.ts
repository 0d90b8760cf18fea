import { existsSync } from "node:fs";
import { verifyChain } from "@/lib/db/audit";
import { databaseFile } from "@/lib/db/sqlite";
import { closeStore, openStore } from "@/lib/db/store";
import { deriveKeys, loadSecret } from "@/lib/runtime/keys";
import { createLog } from "@/lib/runtime/log";
import { readSettings } from "@/lib/runtime/settings";

export async function auditVerify({ head }: { head?: string }): Promise<void> {
  const settings = readSettings();
  const file = databaseFile(settings.dataDir);
  if (!settings.databaseUrl && !existsSync(file))
    throw new Error(`There is no database at ${file}. Set COUNTERSIGN_DATA_DIR.`);
  const store = await openStore(settings, deriveKeys(loadSecret(settings)), createLog(), { asItIs: true });
  const chain = await verifyChain(store, head).finally(() => closeStore(store));
  if (!chain.intact) throw new Error(`The audit chain is broken. ${chain.why}`);
  console.log(`The audit chain is intact: ${chain.entries} entries, the last with the hash ${chain.head ?? "(none)"}.`);
}
