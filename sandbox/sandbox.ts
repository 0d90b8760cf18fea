import { readFile } from "node:fs/promises";
import { ControlPlane } from "./control-plane";
import { layoutOf, lockDataDir, prepareDataDir } from "./data-dir";
import { writeKubeconfig } from "./kubeconfig";
import type { Log } from "./log";
import { freePort } from "./ports";
import { findPrograms } from "./programs/find";
import { OFFICIAL_RELEASES } from "./programs/releases";
import { Simulation } from "./simulation/simulation";

type SandboxOptions = {
  dataDir: string;
  audit?: boolean;
  /** A file of authorities whose client certificates the API server accepts. */
  clientCa?: string;
  log?: Log;
};

export type Sandbox = {
  /** Absolute path of the admin's kubeconfig, whose one context is named "sandbox". */
  kubeconfig: string;
  server: string;
  kubectl: string;
  /** The API server's audit log, one JSON event a line. Only with `audit`. */
  auditLog?: string;
  stopApiServer(): Promise<void>;
  /** Brings the API server back at the same address, with the same credentials. */
  startApiServer(): Promise<void>;
  stop(): Promise<void>;
};

/** Starts a real Kubernetes control plane on loopback, with simulated nodes. */
export async function startSandbox({
  dataDir,
  audit = false,
  clientCa,
  log = () => {},
}: SandboxOptions): Promise<Sandbox> {
  const layout = layoutOf(dataDir);
  const programs = await findPrograms({ env: process.env, releases: OFFICIAL_RELEASES, log });

  const cleanups = [await lockDataDir(layout)];
  let stopped: Promise<void> | undefined;
  const stop = (): Promise<void> =>
    (stopped ??= (async () => {
      for (const cleanup of cleanups.toReversed()) await cleanup();
    })());

  try {
    log("Starting the sandbox's control plane");
    const tokens = await prepareDataDir(layout);
    const controlPlane = new ControlPlane({ layout, programs, tokens, port: await freePort(), audit, clientCa, log });
    cleanups.push(() => controlPlane.stop());
    await controlPlane.start();

    const simulation = new Simulation(await controlPlane.access("simulation"), log);
    cleanups.push(() => simulation.stop());
    await simulation.start({ cert: await readFile(layout.cert), key: await readFile(layout.key) });

    const admin = await controlPlane.access("admin");
    await writeKubeconfig(layout.kubeconfig, admin);
    log(`The sandbox is ready at ${admin.server}`);
    return {
      kubeconfig: layout.kubeconfig,
      server: admin.server,
      kubectl: programs.kubectl,
      ...(audit && { auditLog: layout.auditLog }),
      stopApiServer: () => controlPlane.stopApiServer(),
      startApiServer: () => controlPlane.startApiServer(),
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
