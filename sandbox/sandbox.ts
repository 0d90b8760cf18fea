import { readFile } from "node:fs/promises";
import { ControlPlane } from "./control-plane";
import { layoutOf, lockDataDir, prepareDataDir } from "./data-dir";
import { writeKubeconfig } from "./kubeconfig";
import type { Log } from "./log";
import { freePort } from "./ports";
import { findPrograms } from "./programs/find";
import { OFFICIAL_RELEASES } from "./programs/releases";
import { RealNode } from "./real-node/real-node";
import { Simulation } from "./simulation/simulation";
import { simulatedVolume } from "./simulation/storage";

type SandboxOptions = {
  dataDir: string;
  audit?: boolean;
  /** A file of authorities whose client certificates the API server accepts. */
  clientCa?: string;
  /** One node whose containers run, in place of the simulated ones. `whyNoRealNode` says whether it can. */
  realNode?: boolean;
  log?: Log;
};

export type Sandbox = {
  /** Absolute path of the admin's kubeconfig, whose one context is named "sandbox". */
  kubeconfig: string;
  server: string;
  kubectl: string;
  /** The API server's audit log, one JSON event a line. Only with `audit`. */
  auditLog?: string;
  /** Only with `realNode`. */
  node?: RealNode;
  stopApiServer(): Promise<void>;
  /** Brings the API server back at the same address, with the same credentials. */
  startApiServer(): Promise<void>;
  stop(): Promise<void>;
};

/** Starts a real Kubernetes control plane on loopback, with simulated nodes or a real one. */
export async function startSandbox({
  dataDir,
  audit = false,
  clientCa,
  realNode = false,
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
    const port = await freePort();
    const node = realNode ? await RealNode.prepare({ layout, apiPort: port, log }) : undefined;
    if (node) cleanups.push(() => node.stop());
    const network = node?.enclosure;
    const controlPlane = new ControlPlane({ layout, programs, tokens, port, audit, clientCa, network, log });
    cleanups.push(() => controlPlane.stop());
    await controlPlane.start();

    const access = await controlPlane.access("simulation");
    const simulation = new Simulation(access, log);
    cleanups.push(() => simulation.stop());
    if (node) await node.start(access);
    else await simulation.startNodes({ cert: await readFile(layout.cert), key: await readFile(layout.key) });
    await simulation.startProviders(node ? (name) => node.createVolume(name) : simulatedVolume);

    const admin = await controlPlane.access("admin");
    await writeKubeconfig(layout.kubeconfig, admin);
    log(`The sandbox is ready at ${admin.server}`);
    return {
      kubeconfig: layout.kubeconfig,
      server: admin.server,
      kubectl: programs.kubectl,
      ...(audit && { auditLog: layout.auditLog }),
      node,
      stopApiServer: () => controlPlane.stopApiServer(),
      startApiServer: () => controlPlane.startApiServer(),
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
