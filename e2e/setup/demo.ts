import { readFileSync } from "node:fs";
import { appendFile } from "node:fs/promises";
import { stringify } from "yaml";
import { demoConfigFile } from "@/cli/demo/config";

export type Account = "developer" | "approver" | "admin" | "guest";

export type Demo = {
  url: string;
  cluster: string;
  kubeconfig: string;
  accounts: Record<Account, { email: string; password: string; token: string }>;
};

/** A demo follows its file while it runs. With the real waits, each rollout would take 15 s and be watched for minutes. */
export async function shortenWatch(dataDir: string): Promise<void> {
  const file = await demoConfigFile(dataDir, { name: "sandbox", context: "sandbox" });
  await appendFile(file, stringify({ execution: { stableFor: "1s", watchAfterHealthy: "1m" } }));
}

export function readDemo(): Demo {
  return JSON.parse(readFileSync(process.env.COUNTERSIGN_E2E_DEMO!, "utf8"));
}
