import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { ApiClient } from "./api-client";
import { Daemon, type Command } from "./daemon";
import type { Layout, Tokens } from "./data-dir";
import { apiServerFlags, componentFlags, controllerFlags, ETCD_SOCKETS, etcdFlags } from "./flags";
import { writeKubeconfig, type Access } from "./kubeconfig";
import type { Log } from "./log";
import { freePort, LOOPBACK } from "./ports";
import type { ProgramName, Programs } from "./programs/find";

/** A network other than this process's. */
export type Network = {
  join(command: Command): Command;
  /** Makes a port of its loopback reachable on ours, under the same number. */
  expose(port: number): Promise<void>;
};

type Settings = {
  layout: Layout;
  programs: Programs;
  tokens: Tokens;
  port: number;
  audit: boolean;
  clientCa?: string;
  /** That of a real node, since the API server and a kubelet each call the other. */
  network?: Network;
  log: Log;
};

/** The four real programs, started and stopped in the order that they need each other. */
export class ControlPlane {
  private readonly daemons = new Map<ProgramName, Daemon>();
  private phase: "starting" | "running" | "stopped" = "starting";

  constructor(private readonly settings: Settings) {}

  async start(): Promise<void> {
    const { layout, network, port } = this.settings;
    await network?.expose(port);
    // An etcd that was killed leaves these, and the next one would refuse to start.
    for (const socket of Object.values(ETCD_SOCKETS)) await rm(join(layout.state, socket), { force: true });
    this.spawn("etcd", etcdFlags());
    await this.startApiServer();
    const scheduler = await this.spawnComponent("kube-scheduler", "scheduler", []);
    const controllers = await this.spawnComponent(
      "kube-controller-manager",
      "controllers",
      controllerFlags(layout, network !== undefined),
    );
    await this.ready(scheduler.daemon, "/readyz", scheduler.port);
    await this.ready(controllers.daemon, "/healthz", controllers.port);
    // That check passes before the controllers run, and no Pod is admitted until they have made this account.
    await this.ready(controllers.daemon, "/api/v1/namespaces/default/serviceaccounts/default");
    this.phase = "running";
  }

  async access(user: keyof Tokens): Promise<Access> {
    const { layout, port, tokens } = this.settings;
    return { server: `https://${LOOPBACK}:${port}`, ca: await readFile(layout.cert, "utf8"), token: tokens[user] };
  }

  async startApiServer(): Promise<void> {
    if (this.phase === "stopped") throw new Error("The sandbox is stopped. Start a new one on the same data folder.");
    const { layout, port, audit, clientCa } = this.settings;
    const flags = [...apiServerFlags(layout, port, audit), ...(clientCa ? [`--client-ca-file=${clientCa}`] : [])];
    const daemon = this.daemons.get("kube-apiserver") ?? this.spawn("kube-apiserver", flags);
    try {
      await this.ready(daemon, "/readyz");
    } catch (error) {
      await this.stopApiServer();
      throw error;
    }
  }

  stopApiServer(): Promise<void> {
    return this.end("kube-apiserver");
  }

  async stop(): Promise<void> {
    this.phase = "stopped";
    for (const name of [...this.daemons.keys()].filter((name) => name !== "etcd")) await this.end(name);
    await this.end("etcd");
  }

  private async end(name: ProgramName): Promise<void> {
    // Only etcd has state to save. Asked politely, the API server would wait up to a minute for open watches.
    await this.daemons.get(name)?.stop(name === "etcd" ? "SIGTERM" : "SIGKILL");
    this.daemons.delete(name);
  }

  private spawn(name: ProgramName, args: string[]): Daemon {
    const { layout, programs, network, log } = this.settings;
    const command = { name, path: programs[name], args, cwd: layout.state, logFile: join(layout.logs, `${name}.log`) };
    const daemon = new Daemon(network?.join(command) ?? command, (report) => {
      if (this.phase === "running") log(report);
    });
    this.daemons.set(name, daemon);
    return daemon;
  }

  private async spawnComponent(
    name: ProgramName,
    user: keyof Tokens,
    flags: string[],
  ): Promise<{ daemon: Daemon; port: number }> {
    const { layout, network } = this.settings;
    const kubeconfig = join(layout.state, `${name}.kubeconfig`);
    await writeKubeconfig(kubeconfig, await this.access(user));
    const port = await freePort();
    await network?.expose(port);
    return { daemon: this.spawn(name, [...componentFlags(layout, kubeconfig, port), ...flags]), port };
  }

  private ready(daemon: Daemon, path: string, port = this.settings.port): Promise<void> {
    const answers = async (): Promise<boolean> => {
      const access = { ...(await this.access("simulation")), server: `https://${LOOPBACK}:${port}` };
      const client = new ApiClient(access, "sandbox");
      const { status } = await client.request("GET", path).finally(() => client.close());
      return status === 200;
    };
    return daemon.ready(answers, [...this.daemons.values()]);
  }
}
