import { existsSync } from "node:fs";
import { deriveKeys, keyFileIn, loadSecret, type Keys } from "@/lib/runtime/keys";
import type { Settings } from "@/lib/runtime/settings";

/** For a command that opens what a server stored. A key that is made now would open none of it. */
export function storedKeys(settings: Settings): Keys {
  const file = keyFileIn(settings.dataDir);
  if (settings.secret === undefined && !existsSync(file)) {
    throw new Error(`There is no key. Set COUNTERSIGN_SECRET, or put the server's secret.key at ${file}.`);
  }
  return deriveKeys(loadSecret(settings));
}
