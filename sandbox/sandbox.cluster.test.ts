import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, inject, test, vi } from "vitest";
import { kube, type Body, type Kube } from "@/testing/kube";
import { findPrograms } from "./programs/find";
import { OFFICIAL_RELEASES } from "./programs/releases";
import { startSandbox, type Sandbox } from "./sandbox";
import { seedShop } from "./shop";

const root = mkdtempSync(join(tmpdir(), "countersign-lifecycle-"));
const eventually = (read: () => unknown) => expect.poll(read, { timeout: 60_000, interval: 100 });

/** Links the real programs into a folder of their own, by whose name their processes can be told from all others. */
async function privatePrograms(name: string, failing?: string) {
  const programs = await findPrograms({ env: process.env, releases: OFFICIAL_RELEASES, log: () => {} });
  const bin = join(root, `${name}-bin`);
  mkdirSync(bin);
  for (const [program, path] of Object.entries(programs)) {
    if (program !== failing) symlinkSync(path, join(bin, program));
    else writeFileSync(join(bin, program), "#!/bin/sh\necho out of luck >&2\nexit 3", { mode: 0o755 });
  }
  vi.stubEnv("COUNTERSIGN_SANDBOX_BIN", bin);
  return () =>
    execFileSync("ps", ["-Aww", "-o", "args="], { encoding: "utf8" })
      .split("\n")
      .filter((line) => line.includes(bin));
}

afterAll(() => rmSync(root, { recursive: true }));

describe("a second sandbox beside the shared one", () => {
  const dataDir = join(root, "a folder with spaces", "and-a-path-too-long-for-a-socket".repeat(4));
  const cart = "/apis/apps/v1/namespaces/shop/deployments/cart";
  let sandbox: Sandbox;
  let admin: Kube;
  let processes: () => string[];

  beforeAll(async () => {
    processes = await privatePrograms("second");
    sandbox = await startSandbox({ dataDir, audit: true });
    admin = kube(sandbox.kubeconfig);
    await seedShop(sandbox);
  });
  afterAll(async () => {
    await sandbox?.stop();
    vi.unstubAllEnvs();
  });

  test("has a private kubeconfig that kubectl accepts, and enforces RBAC", () => {
    const kubectl = (...args: string[]) =>
      execFileSync(sandbox.kubectl, ["--kubeconfig", sandbox.kubeconfig, "--context=sandbox", ...args], {
        encoding: "utf8",
        stdio: "pipe",
      });
    expect(statSync(sandbox.kubeconfig).mode & 0o777).toBe(0o600);
    expect(statSync(join(dataDir, "control-plane")).mode & 0o777).toBe(0o700);
    expect(kubectl("get", "nodes", "-o", "name")).toBe("node/node-1\nnode/node-2\nnode/node-3\n");
    expect(() => kubectl("get", "nodes", "--as=nobody")).toThrow("Forbidden");
    expect(sandbox.server).not.toBe(inject("sandbox").server);
  });

  test("has a ready shop, whose budget refuses to give up a checkout Pod", async () => {
    const { items: pods } = await admin.get("/api/v1/namespaces/shop/pods");
    const lasting = pods.filter((pod: Body) => !pod.metadata.name.startsWith("nightly-report"));
    expect(lasting.map((pod: Body) => pod.status.phase)).toEqual(Array(15).fill("Running"));

    const { name } = pods.find((pod: Body) => pod.metadata.name.startsWith("checkout")).metadata;
    const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name } };
    await expect(admin.post(`/api/v1/namespaces/shop/pods/${name}/eviction`, eviction)).rejects.toMatchObject({
      status: 429,
    });
  });

  test("audits the admin's requests, and not the control plane's own", () => {
    const events = readFileSync(sandbox.auditLog!, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(events).toContainEqual(
      expect.objectContaining({ level: "Metadata", verb: "create", userAgent: "shop-seed" }),
    );
    expect(new Set(events.map(({ user }) => user.username))).toEqual(new Set(["sandbox-admin"]));
  });

  test("refuses another start on its folder, and is unharmed", async () => {
    await expect(startSandbox({ dataDir })).rejects.toThrow("already running");
    await kube(sandbox.kubeconfig).get(cart);
  });

  test("runs Pods again after its API server was away", async () => {
    await sandbox.stopApiServer();
    await expect(admin.get(cart)).rejects.toThrow(/ECONN|hang up/);
    await sandbox.startApiServer();
    await admin.patch(cart, { spec: { replicas: 4 } });
    await eventually(() => admin.get(cart)).toMatchObject({ status: { availableReplicas: 4 } });
  });

  test("leaves nothing running, and keeps what users changed through a restart and a second seeding", async () => {
    await admin.patch(cart, { spec: { replicas: 5 } });
    await admin.patch("/api/v1/nodes/node-3", { spec: { unschedulable: true } });
    await admin.delete("/api/v1/namespaces/shop/services/catalog");
    expect(processes()).not.toEqual([]);
    await sandbox.stop();
    await eventually(processes).toEqual([]);
    await expect(sandbox.startApiServer()).rejects.toThrow("stopped");

    sandbox = await startSandbox({ dataDir });
    admin = kube(sandbox.kubeconfig);
    await seedShop(sandbox);
    expect(sandbox.auditLog).toBeUndefined();
    expect((await admin.get("/api/v1/nodes/node-3")).spec.unschedulable).toBe(true);
    expect((await admin.request("GET", "/api/v1/namespaces/shop/services/catalog")).status).toBe(404);
    await eventually(() => admin.get(cart)).toMatchObject({ status: { availableReplicas: 5 } });
  });
});

describe("nothing is left running", () => {
  afterEach(() => void vi.unstubAllEnvs());

  test.each(["etcd", "kube-scheduler"])("when %s fails to start, which is reported with its log", async (name) => {
    const processes = await privatePrograms(name, name);
    await expect(startSandbox({ dataDir: join(root, name) })).rejects.toThrow(
      new RegExp(`^${name} exited with 3\\. The end of .*${name}\\.log:\nout of luck$`),
    );
    await eventually(processes).toEqual([]);
  });

  test("when the owning process is killed", async () => {
    const processes = await privatePrograms("killed");
    const script = `import { startSandbox } from "./sandbox/sandbox.ts"; await startSandbox({ dataDir: process.argv[1] });`;
    const owner = spawn(process.execPath, ["--import=tsx", "--input-type=module", "-e", script, join(root, "killed")]);
    try {
      await eventually(() => processes().join()).toContain("kube-apiserver");
    } finally {
      owner.kill("SIGKILL");
    }
    await once(owner, "exit");
    await eventually(processes).toEqual([]);
  });
});
