import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { networkInterfaces, hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { eventually } from "@/testing/installation";
import { kube } from "@/testing/kube";
import { onRealNode } from "@/testing/real-node";
import { startSandbox } from "@/sandbox/sandbox";
import { BUSYBOX } from "./busybox-image";
import { KERNEL_SETTINGS, NODE_NAME } from "./enclosure";

const pods = "/api/v1/namespaces/default/pods";

const machine = () => ({
  name: hostname(),
  devices: Object.keys(networkInterfaces()),
  settings: KERNEL_SETTINGS.map((setting) => readFileSync(`/proc/sys/${setting}`, "utf8")),
  mounts: readFileSync("/proc/self/mounts", "utf8"),
  cgroups: readdirSync("/sys/fs/cgroup", { recursive: true }).filter((path) => /kubepods|k8s\.io/.test(path)).length,
  folders: [
    "/var/lib/kubelet",
    "/var/log/pods",
    "/run/containerd",
    "/opt/containerd",
    "/usr/libexec/kubernetes",
  ].filter(existsSync),
});

/** Without those that have ended and wait to be collected, which are in no namespace. */
function processes() {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      const command = readFileSync(`/proc/${pid}/cmdline`, "utf8");
      return /^\d+$/.test(pid) ? { pid, command, network: readlinkSync(`/proc/${pid}/ns/net`) } : [];
    } catch {
      return [];
    }
  });
}

onRealNode("a real node", () => {
  let dataDir: string;
  beforeAll(() => void (dataDir = mkdtempSync(join(tmpdir(), "countersign-node-"))));
  afterAll(() => rmSync(dataDir, { recursive: true, force: true }));

  test("runs containers apart from the machine, leaves nothing after kill -9, and starts again", async () => {
    const before = machine();
    const script = `import { startSandbox } from "./sandbox/sandbox.ts";
      await startSandbox({ dataDir: process.argv[1], realNode: true });
      console.log("ready");`;
    const owner = spawn(process.execPath, ["--import=tsx", "--input-type=module", "-e", script, dataDir], {
      stdio: ["ignore", "pipe", "inherit"],
    });
    const isOurs = ({ command }) => command.includes(dataDir);
    let started: string[];
    try {
      await once(owner.stdout, "data");
      const admin = kube(join(dataDir, "kubeconfig"));
      // The folder's name marks the container's process, too.
      const command = ["sh", "-c", "echo started >>/data/starts; sleep 1000d & wait", dataDir];
      const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Mi" } } };
      await admin.post(pods, {
        metadata: { name: "kept" },
        spec: {
          securityContext: { runAsUser: 1000, fsGroup: 1000 },
          containers: [{ name: "app", image: BUSYBOX, command, volumeMounts: [{ name: "data", mountPath: "/data" }] }],
          volumes: [{ name: "data", ephemeral: { volumeClaimTemplate: { spec: claim } } }],
        },
      });
      await eventually(async () => expect((await admin.get(`${pods}/kept`)).status.phase).toBe("Running"), 90_000);
      expect(machine()).toEqual(before);

      const ours = processes().filter((each) => isOurs(each) && each.pid !== String(owner.pid));
      const networks = new Set(ours.map(({ network }) => network));
      expect(ours.map(({ command }) => command).join()).toMatch(/kube-apiserver.*containerd.*kubelet.*sleep 1000d/s);
      expect(networks.size).toBeGreaterThan(1);
      networks.delete(readlinkSync("/proc/self/ns/net"));
      started = processes().flatMap(({ pid, network }) => (networks.has(network) ? pid : []));
    } finally {
      owner.kill("SIGKILL");
    }
    await eventually(() =>
      expect(processes().filter((each) => isOurs(each) || started.includes(each.pid))).toEqual([]),
    );
    expect(machine()).toEqual(before);

    const { node, kubectl, kubeconfig, stop } = await startSandbox({ dataDir, realNode: true });
    try {
      const exec = (...command: string[]) =>
        promisify(execFile)(kubectl, ["--kubeconfig", kubeconfig, "exec", "kept", "--", ...command]);
      await eventually(
        async () => expect((await exec("cat", "/data/starts")).stdout).toBe("started\nstarted\n"),
        90_000,
      );

      const within = (...command: string[]) => node.enclosure.run(...command);
      expect(await within("cat", "/proc/sys/kernel/hostname")).toBe(`${NODE_NAME}\n`);
      const cgroups = (await within("findmnt", "-ln", "-t", "cgroup,cgroup2", "-o", "VFS-OPTIONS")).trim().split("\n");
      expect(cgroups.filter((options) => !options.startsWith("ro"))).toEqual([]);
      const copies = await within("findmnt", "-ln", "-t", "tmpfs", "-o", "TARGET");
      for (const setting of KERNEL_SETTINGS) expect(copies).toContain(`/proc/sys/${setting}\n`);
      expect(await within("cat", "/proc/1/cmdline")).toContain("holder");
    } finally {
      await stop();
    }
    await eventually(() => expect(processes().filter(isOurs)).toEqual([]));
  });
});
