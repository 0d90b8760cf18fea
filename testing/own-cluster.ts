import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startSandbox } from "@/sandbox/sandbox";
import { install } from "./installation";
import { kube } from "./kube";

/** A second API server. It accepts the client certificates that `clientCa`, a PEM text, has signed. */
export async function ownSandbox(clientCa?: string, { realNode = false } = {}) {
  const dataDir = await mkdtemp(join(tmpdir(), "countersign-own-"));
  const caFile = join(dataDir, "client-ca.pem");
  if (clientCa) await writeFile(caFile, clientCa);
  const sandbox = await startSandbox({ dataDir, clientCa: clientCa && caFile, realNode });
  async function stop() {
    await sandbox.stop();
    await rm(dataDir, { recursive: true, force: true });
  }
  return { sandbox, admin: kube(sandbox.kubeconfig), stop };
}

export const ownRealNode = () => ownSandbox(undefined, { realNode: true });

/** A sandbox and a Countersign for one file, whose tests would disturb others in the shared one. */
export async function ownCluster() {
  const own = await ownSandbox();
  const cs = await install({ kubeconfig: own.sandbox.kubeconfig });
  return { ...own, cs, stop: () => cs.close().then(own.stop) };
}
