import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { z } from "zod";
import { buildIfChanged } from "@/cli/build";
import { startSandbox } from "@/sandbox/sandbox";
import { kube } from "@/testing/kube";
import { writesInClusterLog } from "./cluster-log";
import { install, type Database } from "./installation";
import { judge } from "./judge";
import { report } from "./report";
import { play } from "./scenario";

const { values } = parseArgs({ options: { seed: { type: "string" }, changes: { type: "string" } } });
const { seed, changes: count } = z
  .object({ seed: z.coerce.number().int().default(1), changes: z.coerce.number().int().min(1).max(2000).default(200) })
  .parse(values);

process.env.COUNTERSIGN_LOG_LEVEL = "silent";
await buildIfChanged();
const dir = await mkdtemp(join(tmpdir(), "countersign-chaos-"));
const cleanups = [() => rm(dir, { recursive: true })];

async function cleanUp(): Promise<void> {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
}
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => cleanUp().finally(() => process.exit(1)));

try {
  const sandbox = await startSandbox({ dataDir: join(dir, "sandbox"), audit: true });
  cleanups.push(sandbox.stop);
  const admin = kube(sandbox.kubeconfig);

  // Both mostly wait, for a lease or a restart, so they run side by side.
  const playing = (["postgresql", "sqlite"] satisfies Database[]).map(async (database) => {
    const namespace = await admin.namespace(database);
    const installation = await install(database, dir, sandbox.kubeconfig, (cleanup) => cleanups.push(cleanup));
    return { database, namespace, ...(await play({ admin, namespace, count, seed }, installation)) };
  });
  // Cleaning up after one must wait for the other, which could still start a server.
  await Promise.allSettled(playing);
  const runs = await Promise.all(playing);

  const everyWrite = await writesInClusterLog(sandbox.auditLog ?? "", "test-admin");
  const judged = runs.map((run) => {
    // A write outside both namespaces counts against both.
    const writes = everyWrite.filter(
      ({ namespace }) => !runs.some((other) => other !== run && other.namespace === namespace),
    );
    return { ...run, writes, broken: { ...judge({ ...run, writes }), chain: run.chain } };
  });
  console.log(`Seed ${seed}\n\n${report(judged)}`);
  process.exitCode = judged.some(({ broken }) => Object.values(broken).flat().length > 0) ? 1 : 0;
} finally {
  await cleanUp();
}
process.exit();
