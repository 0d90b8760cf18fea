import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import { ApiClient } from "@/sandbox/api-client";
import { Daemon } from "@/sandbox/daemon";
import type { Layout } from "@/sandbox/data-dir";
import { writeKubeconfig, type Access } from "@/sandbox/kubeconfig";
import type { Log } from "@/sandbox/log";
import { installCondaPackages } from "@/sandbox/programs/conda";
import { unpackDebianPackages } from "@/sandbox/programs/debian";
import { findOnPath } from "@/sandbox/programs/path";
import { KUBERNETES_VERSION } from "@/sandbox/programs/versions";
import { BUSYBOX, packBusybox } from "./busybox-image";
import { BRIDGE, Enclosure, NODE_ADDRESS, NODE_NAME, POD_NETWORK, whyNoEnclosure } from "./enclosure";

type Programs = Record<"kubelet" | "runc" | "cniFolder" | "containerd" | "ctr" | "busybox", string>;
type Settings = { layout: Layout; apiPort: number; log: Log };
type NodeObject = { spec: { taints?: { key: string }[] }; status: { conditions: { type: string; status: string }[] } };

const FROM_CONDA = {
  packages: { "kubernetes-node": KUBERNETES_VERSION, runc: "1.4.1", "cni-plugins": "1.3.0" },
  programs: ["kubelet", "runc"],
};

/** Undefined where a real node can run. */
export function whyNoRealNode(): string | undefined {
  const lacksApt = findOnPath("apt-get", process.env) ? undefined : "it takes containerd from Debian, with apt-get";
  const reason = whyNoEnclosure() ?? lacksApt;
  return reason && `No real node can run here: ${reason}.`;
}

async function installPrograms(log: Log): Promise<Programs> {
  const conda = await installCondaPackages(FROM_CONDA, { log });
  const debian = await unpackDebianPackages(["busybox-static", "containerd"], log);
  return {
    kubelet: join(conda, "kubelet"),
    runc: join(conda, "runc"),
    cniFolder: join(dirname(conda), "lib/cni"),
    containerd: join(debian, "usr/bin/containerd"),
    ctr: join(debian, "usr/bin/ctr"),
    // Debian 13 moved it.
    busybox: join(debian, existsSync(join(debian, "bin/busybox")) ? "bin/busybox" : "usr/bin/busybox"),
  };
}

/** A kubelet and containerd in an enclosure. They go without cgroups, so no limit is enforced. */
export class RealNode {
  private readonly daemons: Daemon[] = [];
  private stopped = false;

  private constructor(
    readonly enclosure: Enclosure,
    private readonly programs: Programs,
    private readonly settings: Settings,
  ) {}

  /** Makes the enclosure, whose network the control plane has to be in before `start`. */
  static async prepare(settings: Settings): Promise<RealNode> {
    const refusal = whyNoRealNode();
    if (refusal) throw new Error(refusal);
    const { layout, apiPort, log } = settings;
    const programs = await installPrograms(log);
    await mkdir(layout.node, { recursive: true, mode: 0o700 });
    const logFile = join(layout.logs, "enclosure.log");
    const enclosure = await Enclosure.open({ folder: layout.node, logFile, busybox: programs.busybox, apiPort });
    return new RealNode(enclosure, programs, settings);
  }

  async start(access: Access): Promise<void> {
    await this.startContainerd();
    await this.loadImage(await packBusybox(this.programs.busybox, this.at("busybox")));
    await this.startKubelet(access);
  }

  /** Takes an archive as `docker save` writes it. Nothing can be pulled. */
  async loadImage(archive: string): Promise<void> {
    await this.enclosure.run(this.programs.ctr, "--namespace=k8s.io", "images", "import", archive);
  }

  /** Makes a folder on the node. Unlike a host path, a local volume is handed to the Pod's `fsGroup`. */
  async createVolume(name: string): Promise<object> {
    await mkdir(this.at(`lib/volumes/${name}`), { recursive: true });
    const onThisNode = { key: "kubernetes.io/hostname", operator: "In", values: [NODE_NAME] };
    return {
      local: { path: `/var/lib/volumes/${name}` },
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [onThisNode] }] } },
    };
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.enclosure.close();
    await Promise.all(this.daemons.map(({ ended }) => ended));
  }

  private async startContainerd(): Promise<void> {
    const { containerd, ctr, runc, cniFolder } = this.programs;
    // As "rootless", runc carries on when it may not write to the cgroups.
    const wrapper = `#!/bin/sh\nexec '${runc.replaceAll("'", "'\\''")}' --rootless=true "$@"\n`;
    await writeFile(this.at("runc"), wrapper, { mode: 0o700 });

    const ipam = { type: "host-local", subnet: POD_NETWORK, dataDir: "/run/pod-addresses" };
    const bridge = { type: "bridge", bridge: BRIDGE, isDefaultGateway: true, ipam };
    await mkdir(this.at("cni"), { recursive: true });
    await writeFile(
      this.at("cni/pods.conflist"),
      JSON.stringify({ cniVersion: "0.4.0", name: "pods", plugins: [bridge] }),
    );

    // A JSON string is a TOML string too.
    const quoted = JSON.stringify;
    const config = `
      version = 2
      plugins."io.containerd.internal.v1.opt".path = "/var/lib/containerd-opt"
      [plugins."io.containerd.grpc.v1.cri"]
      sandbox_image = ${quoted(BUSYBOX)}
      disable_cgroup = true
      disable_apparmor = true
      restrict_oom_score_adj = true
      cni.bin_dir = ${quoted(cniFolder)}
      cni.conf_dir = ${quoted(this.at("cni"))}
      containerd.runtimes.runc.runtime_type = "io.containerd.runc.v2"
      containerd.runtimes.runc.options.BinaryName = ${quoted(this.at("runc"))}`;
    await writeFile(this.at("containerd.toml"), config);

    // It looks for its shim on PATH.
    const path = `PATH=${dirname(containerd)}${delimiter}${process.env.PATH}`;
    const daemon = this.spawn("containerd", "env", [path, containerd, `--config=${this.at("containerd.toml")}`]);
    await daemon.ready(() => this.enclosure.run(ctr, "version").then(() => true));
  }

  private async startKubelet(access: Access): Promise<void> {
    const config = {
      apiVersion: "kubelet.config.k8s.io/v1beta1",
      kind: "KubeletConfiguration",
      containerRuntimeEndpoint: "unix:///run/containerd/containerd.sock",
      // Its port is not relayed, so only the API server and the Pods can reach it.
      authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
      authorization: { mode: "AlwaysAllow" },
      cgroupsPerQOS: false,
      enforceNodeAllocatable: [],
      failSwapOn: false,
      makeIPTablesUtilChains: false,
      resolvConf: "",
      // Nothing answers there, but with no address the kubelet warns of it on every Pod.
      clusterDNS: ["10.96.0.10"],
      // It creates this folder, by default under /usr.
      volumePluginDir: "/var/lib/volume-plugins",
      // The disk is the machine's. However full it is, Pods stay, and so do images, which could not be pulled again.
      evictionHard: { "nodefs.available": "0%", "imagefs.available": "0%" },
      imageGCHighThresholdPercent: 100,
    };
    await writeFile(this.at("kubelet.json"), JSON.stringify(config));
    await writeKubeconfig(this.at("kubeconfig"), access);
    const daemon = this.spawn("kubelet", this.programs.kubelet, [
      `--config=${this.at("kubelet.json")}`,
      `--kubeconfig=${this.at("kubeconfig")}`,
      `--node-ip=${NODE_ADDRESS}`,
    ]);

    const client = new ApiClient(access, "sandbox");
    const takesPods = async (): Promise<boolean> => {
      const { spec, status } = await client.call<NodeObject>("GET", `/api/v1/nodes/${NODE_NAME}`);
      const isReady = status.conditions.some(({ type, status }) => type === "Ready" && status === "True");
      return isReady && !spec.taints?.some(({ key }) => key === "node.kubernetes.io/not-ready");
    };
    await daemon.ready(takesPods, this.daemons).finally(() => client.close());
  }

  private spawn(name: string, path: string, args: string[]): Daemon {
    const { layout, log } = this.settings;
    const command = { name, path, args, cwd: layout.node, logFile: join(layout.logs, `${name}.log`) };
    const daemon = new Daemon(this.enclosure.enclose(command), (report) => {
      if (!this.stopped) log(report);
    });
    this.daemons.push(daemon);
    return daemon;
  }

  private at(path: string): string {
    return join(this.settings.layout.node, path);
  }
}
