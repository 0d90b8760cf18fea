import { readFileSync } from "node:fs";

export type Account = "developer" | "approver" | "admin" | "guest";

export type Demo = {
  url: string;
  cluster: string;
  kubeconfig: string;
  accounts: Record<Account, { email: string; password: string; token: string }>;
};

export function readDemo(): Demo {
  return JSON.parse(readFileSync(process.env.COUNTERSIGN_E2E_DEMO!, "utf8"));
}
