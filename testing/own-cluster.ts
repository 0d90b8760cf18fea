import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startSandbox } from "@/sandbox/sandbox";
import { install } from "./installation";
import { kube } from "./kube";

/** A sandbox and a Countersign for one file, whose tests would disturb others in the shared one. */
export async function ownCluster() {
  const dataDir = await mkdtemp(join(tmpdir(), "countersign-own-"));
  const sandbox = await startSandbox({ dataDir });
  const cs = await install({ kubeconfig: sandbox.kubeconfig });
  async function stop() {
    await cs.close();
    await sandbox.stop();
    await rm(dataDir, { recursive: true, force: true });
  }
  return { sandbox, cs, admin: kube(sandbox.kubeconfig), stop };
}
