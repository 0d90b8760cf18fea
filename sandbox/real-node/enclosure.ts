// A kubelet takes the machine for its own: it makes bridges and mounts, fills /var/lib and /run, and changes kernel
// settings. The enclosure is a set of namespaces in which it may. One shell holds them, as their process 1, and other
// programs join through nsenter. When that shell ends, the kernel ends every process within, and the mounts and the
// network go with the last of them. The shell is a Daemon, so that happens even when this process is killed.
//
// No network device leads in or out. A port is reached through a relay, which starts one `nc` within for each
// connection.
import { execFile, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, realpath, rm } from "node:fs/promises";
import { createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Network } from "@/sandbox/control-plane";
import { Daemon, type Command } from "@/sandbox/daemon";
import { LOOPBACK } from "@/sandbox/ports";

export const NODE_NAME = "real-node";
export const NODE_ADDRESS = "10.244.0.1";
export const POD_NETWORK = "10.244.0.0/24";
export const BRIDGE = "pods0";
/** The first address of the range for Services. With no kube-proxy, it is the only one that leads anywhere. */
const API_SERVICE_ADDRESS = "10.96.0.1";

const UNSHARE = ["--net", "--mount", "--pid", "--uts", "--ipc", "--fork", "--kill-child", "--mount-proc"];
const REPLACED_FOLDERS = ["/run", "/var/lib", "/var/log"];

/** What a kubelet writes at its start, and no namespace covers. */
export const KERNEL_SETTINGS = [
  "kernel/keys/root_maxbytes",
  "kernel/keys/root_maxkeys",
  "kernel/panic",
  "kernel/panic_on_oops",
  "vm/overcommit_memory",
  "vm/panic_on_oom",
];

const HOLDER = `
busybox=$1 api_port=$2
mount --types tmpfs tmpfs /run
for folder in lib log; do mount --bind "$folder" "/var/$folder"; done
findmnt --list --noheadings --types cgroup,cgroup2 --output TARGET >/run/cgroups
while read -r cgroup; do mount --options remount,bind,ro "$cgroup"; done </run/cgroups
for setting in ${KERNEL_SETTINGS.join(" ")}; do
  copy=$(mktemp -p /run)
  cat "/proc/sys/$setting" >"$copy"
  mount --bind "$copy" "/proc/sys/$setting"
done

"$busybox" hostname ${NODE_NAME}
"$busybox" ip link add ${BRIDGE} type bridge
"$busybox" ip address add ${NODE_ADDRESS}/24 dev ${BRIDGE}
"$busybox" ip address add ${API_SERVICE_ADDRESS}/32 dev lo
for device in lo ${BRIDGE}; do "$busybox" ip link set "$device" up; done
"$busybox" nc -ll -p 443 -e "$busybox" nc ${LOOPBACK} "$api_port" &

touch prepared
# While it waits, a shell also collects the orphans that process 1 inherits.
wait $!
`;

/** Undefined where an enclosure can be made. */
export function whyNoEnclosure(): string | undefined {
  if (process.platform !== "linux") return `it needs Linux, and this is ${process.platform}`;
  if (process.getuid?.() !== 0) return "it needs root";
  const { status, stderr, error } = spawnSync("unshare", [...UNSHARE, "true"], { encoding: "utf8" });
  return status === 0 ? undefined : `it needs namespaces of its own (${error?.message ?? stderr.trim()})`;
}

type Settings = { folder: string; logFile: string; busybox: string; apiPort: number };

export class Enclosure implements Network {
  private readonly relays: Server[] = [];
  private readonly connections = new Set<Socket>();

  private constructor(
    private readonly holder: Daemon,
    private readonly busybox: string,
  ) {}

  /** Within it, /var/lib and /var/log are `lib` and `log` of `folder`. */
  static async open({ folder, logFile, busybox, apiPort }: Settings): Promise<Enclosure> {
    for (const name of ["lib", "log"]) await mkdir(join(folder, name), { recursive: true });
    for (const path of [await realpath(folder), await realpath(busybox)]) {
      const hiddenBy = REPLACED_FOLDERS.find((replaced) => path.startsWith(`${replaced}/`));
      if (hiddenBy) throw new Error(`A real node has its own ${hiddenBy}, and cannot see ${path}. Use another folder.`);
    }
    const prepared = join(folder, "prepared");
    await rm(prepared, { force: true });
    const args = [...UNSHARE, "/bin/sh", "-ec", HOLDER, "holder", busybox, String(apiPort)];
    const holder = new Daemon({ name: "The node's namespaces", path: "unshare", args, cwd: folder, logFile });
    try {
      await holder.ready(async () => existsSync(prepared));
    } catch (error) {
      await holder.stop("SIGKILL");
      throw error;
    }
    return new Enclosure(holder, busybox);
  }

  /** The command in the enclosure's network alone. nsenter then becomes the program, so signals reach it. */
  join(command: Command): Command {
    return { ...command, path: "nsenter", args: [`--net=${this.namespace("net")}`, command.path, ...command.args] };
  }

  /** The command wholly within, where it starts in `/`. */
  enclose(command: Command): Command {
    return { ...command, path: "nsenter", args: [...this.entry(), command.path, ...command.args] };
  }

  /** Runs a program within to its end, and resolves with its output. */
  async run(program: string, ...args: string[]): Promise<string> {
    return (await promisify(execFile)("nsenter", [...this.entry(), program, ...args])).stdout;
  }

  /** Relays `port` on this machine's loopback to an address within, by default the same. */
  async expose(port: number, to = { address: LOOPBACK, port }): Promise<void> {
    const relay = createServer({ noDelay: true }, (socket) => this.connect(socket, to));
    await once(relay.listen(port, LOOPBACK), "listening");
    this.relays.push(relay);
  }

  async close(): Promise<void> {
    for (const relay of this.relays) relay.close();
    for (const socket of this.connections) socket.destroy();
    await this.holder.stop("SIGKILL");
  }

  private connect(socket: Socket, { address, port }: { address: string; port: number }): void {
    if (!this.holder.isRunning) return void socket.destroy();
    const args = [...this.entry(), this.busybox, "nc", address, String(port)];
    const nc = spawn("nsenter", args, { stdio: ["pipe", "pipe", "ignore"], detached: true });
    this.connections.add(socket);
    socket.on("close", () => {
      this.connections.delete(socket);
      for (const pipe of [nc.stdin, nc.stdout]) pipe.destroy();
    });
    for (const part of [socket, nc, nc.stdin, nc.stdout]) part.on("error", () => socket.destroy());
    socket.pipe(nc.stdin);
    nc.stdout.pipe(socket);
  }

  private entry(): string[] {
    const names = { net: "net", mount: "mnt", uts: "uts", ipc: "ipc", pid: "pid_for_children" };
    return Object.entries(names).map(([flag, name]) => `--${flag}=${this.namespace(name)}`);
  }

  private namespace(name: string): string {
    // Once the holder has ended, its id could be that of a process in the machine's own namespaces.
    this.holder.assertRunning();
    return `/proc/${this.holder.pid}/ns/${name}`;
  }
}
