import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Store } from "@/lib/db/store";

async function verifies(env: Record<string, string>, head: string): Promise<boolean> {
  const args = ["scripts/launch.js", "cli/main.ts", "audit", "verify", "--head", head];
  const [status] = await once(
    spawn(process.execPath, args, { env: { ...process.env, ...env }, stdio: "ignore" }),
    "exit",
  );
  return status === 0;
}

/** The newest entry that any server wrote to its log. */
function loggedHead(logs: string): { seq: number; hash: string } {
  const entries = [...logs.matchAll(/"audit":\{"seq":(\d+),.*"hash":"([^"]+)"\}/g)];
  const [newest] = entries.map(([, seq, hash = ""]) => ({ seq: Number(seq), hash })).sort((a, b) => b.seq - a.seq);
  if (!newest) throw new Error("No server logged an audit entry.");
  return newest;
}

/** Runs `countersign audit verify` on the trail as it is, and then after each way of tampering with it. */
export async function chainFaults({ client }: Store, env: Record<string, string>, logs: string): Promise<string[]> {
  const { seq, hash } = loggedHead(logs);
  if (!(await verifies(env, hash))) return ["The audit chain does not verify."];

  const rows = await client.auditEntry.findMany();
  const middle = { seq: Math.ceil(seq / 2) };
  const tamperings = {
    "An edited row": () => client.auditEntry.update({ where: middle, data: { actorEmail: "other@demo.example" } }),
    "A deleted row": () => client.auditEntry.delete({ where: middle }),
    "A cut-off end": () => client.auditEntry.deleteMany({ where: { seq: { gte: seq } } }),
  };
  const faults: string[] = [];
  for (const [name, tamper] of Object.entries(tamperings)) {
    await tamper();
    if (await verifies(env, hash)) faults.push(`${name} went unnoticed.`);
    await client.auditEntry.deleteMany();
    await client.auditEntry.createMany({ data: rows });
  }
  return faults;
}
