import { appendFile, mkdir } from "node:fs/promises";
import { join } from "node:path";
import { stringify } from "yaml";
import { seedAccounts } from "@/cli/demo/accounts";
import { demoConfigFile } from "@/cli/demo/config";
import { startServer, type Server } from "@/e2e/setup/server";
import { newToken } from "@/lib/runtime/ids";
import { readSettings } from "@/lib/runtime/settings";
import type { DemoLogins } from "@/lib/services/accounts/demo";
import { openApp } from "@/lib/services/web/open-app";
import { LOOPBACK } from "@/sandbox/ports";
import { startPostgres } from "@/sandbox/postgres";
import { startFaultProxy, type FaultProxy } from "@/testing/fault-proxy";

export type Database = "postgresql" | "sqlite";
export type Replica = { server: Server; proxy: FaultProxy };
export type Installation = {
  env: Record<string, string>;
  logins: DemoLogins;
  replicas: Replica[];
  restartDatabase?(): Promise<void>;
};

/** The production server: twice on PostgreSQL, or once on SQLite. Each reaches the cluster through its own proxy. */
export async function install(
  database: Database,
  dir: string,
  kubeconfig: string,
  atEnd: (cleanup: () => Promise<void>) => void,
): Promise<Installation> {
  const dataDir = join(dir, database);
  await mkdir(dataDir);
  const postgres = database === "postgresql" ? await startPostgres() : undefined;
  if (postgres) atEnd(postgres.stop);
  const env = {
    DATABASE_URL: postgres?.url ?? "",
    COUNTERSIGN_DATA_DIR: dataDir,
    COUNTERSIGN_SECRET: newToken(),
    COUNTERSIGN_HOST: LOOPBACK,
    COUNTERSIGN_LOG_LEVEL: "info",
    COUNTERSIGN_CONFIG: await demoConfigFile(dataDir, { name: "sandbox", context: "sandbox" }),
  };
  const execution = { stableFor: "1s", faultGrace: "3s", watchAfterHealthy: "1m" };
  await appendFile(env.COUNTERSIGN_CONFIG, stringify({ execution }));
  // Otherwise the accounts would be made with whatever clusters the developer has.
  process.env.KUBECONFIG = kubeconfig;
  const app = await openApp(readSettings(env));
  const logins = await seedAccounts(app).finally(app.close);

  async function startReplica(): Promise<Replica> {
    const proxy = await startFaultProxy(kubeconfig);
    atEnd(proxy.stop);
    const server = await startServer("start", { ...env, KUBECONFIG: proxy.kubeconfig });
    atEnd(server.stop);
    await server.ready();
    return { server, proxy };
  }
  const replicas = await Promise.all(Array.from({ length: postgres ? 2 : 1 }, startReplica));
  return { env, logins, replicas, restartDatabase: postgres && (() => postgres.restart({ immediate: true })) };
}
