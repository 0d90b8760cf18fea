import { mkdir } from "node:fs/promises";
import { createPatch } from "diff";
import { createWebhook, type Webhook } from "@/lib/admission/webhook";
import { createAuth, type Auth } from "@/lib/auth/auth";
import { ClusterRegistry } from "@/lib/cluster/registry";
import type { Timing } from "@/lib/cluster/transport";
import { openConfig, type ConfigSource } from "@/lib/config/source";
import { appendAudit } from "@/lib/db/audit";
import { readFact, saveFact } from "@/lib/db/facts";
import { closeStore, openStore, transaction, type Store } from "@/lib/db/store";
import type { Engine } from "@/lib/execution/engine";
import { deriveKeys, loadSecret } from "@/lib/runtime/keys";
import { createLog } from "@/lib/runtime/log";
import type { Settings } from "@/lib/runtime/settings";
import type { Actor } from "@/lib/workflow/grants";

/** Everything with a lifetime. Services take it as an argument, so a test can run several side by side. */
export type App = Engine & {
  settings: Settings;
  auth: Auth;
  configSource: ConfigSource;
  webhook: Webhook;
  close(): Promise<void>;
};

/** The application, as one person uses it. */
export type Caller = App & { actor: Actor };

async function auditConfig(store: Store, text: string): Promise<void> {
  await transaction(store, async (tx) => {
    const previous = (await readFact(tx, "configuration")) ?? "";
    if (previous === text) return;
    await saveFact(tx, "configuration", text);
    const details = { diff: createPatch("configuration", previous, text) };
    await appendAudit(tx, { action: "config.loaded", actor: null, details });
  });
}

export async function openApp(settings: Settings, timing?: Timing, log = createLog()): Promise<App> {
  await mkdir(settings.dataDir, { recursive: true, mode: 0o700 });
  const store = await openStore(settings, deriveKeys(loadSecret(settings)), log);
  const clusters = new ClusterRegistry(timing);
  const configSource = await openConfig(settings.configFile, store.log, async (config, text) => {
    const putInForce = clusters.prepare(config.clusters);
    await auditConfig(store, text);
    putInForce();
  }).catch(async (error: unknown) => {
    await closeStore(store);
    throw error;
  });
  const webhook = createWebhook({ store, clusters, config: configSource.current });
  return {
    webhook,
    settings,
    store,
    clusters,
    configSource,
    config: configSource.current,
    auth: createAuth(store, settings.url),
    async close() {
      await webhook.stop();
      configSource.close();
      clusters.close();
      await closeStore(store);
    },
  };
}
