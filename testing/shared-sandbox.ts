import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type {} from "vitest";
import { startSandbox } from "@/sandbox/sandbox";
import { sharedSetup } from "./shared-setup";

declare module "vitest" {
  export interface ProvidedContext {
    sandbox: { kubeconfig: string; server: string; kubectl: string; auditLog: string };
  }
}

/** One sandbox for all cluster tests. A test that stops the API server starts a sandbox of its own. */
export default sharedSetup("sandbox", async () => {
  const dataDir = await mkdtemp(join(tmpdir(), "countersign-sandbox-"));
  const removeData = () => rm(dataDir, { recursive: true, force: true });
  const sandbox = await startSandbox({ dataDir, audit: true, log: console.log }).catch(async (error) => {
    await removeData();
    throw error;
  });
  const { kubeconfig, server, kubectl, auditLog } = sandbox;
  return {
    value: { kubeconfig, server, kubectl, auditLog: auditLog! },
    stop: () => sandbox.stop().then(removeData),
  };
});
