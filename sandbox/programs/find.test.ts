import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { create } from "tar";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { installCondaPackages } from "./conda";
import { findPrograms } from "./find";
import { isExecutable } from "./path";
import type { Releases } from "./releases";
import { ETCD_RELEASE_VERSION, KUBERNETES_PROGRAMS, KUBERNETES_VERSION } from "./versions";

const ALL = ["etcd", ...KUBERNETES_PROGRAMS];
const ETCD = `etcd-v${ETCD_RELEASE_VERSION}-linux-amd64`;
const etcdPath = (file: string) => `/etcd/v${ETCD_RELEASE_VERSION}/${file}`;
const kubernetesPath = (file: string) => `/kubernetes/v${KUBERNETES_VERSION}/bin/linux/amd64/${file}`;
const sha256 = (content: string | Buffer) => createHash("sha256").update(content).digest("hex");

let root: string;
let env: Record<string, string>;
let releases: Releases;
let published: Map<string, string | Buffer>;
let requested: string[];
let cutOff: string | undefined;

const server = createServer(({ url = "" }, response) => {
  requested.push(url);
  if (url === cutOff) response.writeHead(200, { "content-length": 1000 }).write("half", () => response.destroy());
  else response.writeHead(published.has(url) ? 200 : 404).end(published.get(url));
});

const find = () => findPrograms({ env, releases, log: () => {} });
const cachedFiles = () =>
  readdirSync(env.COUNTERSIGN_CACHE_DIR!, { recursive: true, withFileTypes: true }).filter((e) => !e.isDirectory());

function executables(folder: string, names: readonly string[], script = "") {
  mkdirSync(folder, { recursive: true });
  for (const name of names) writeFileSync(join(folder, name), `#!/bin/sh\n${script}`, { mode: 0o755 });
  return folder;
}

/** Puts on PATH an installer that records its arguments, creates `programs` in the prefix, and then runs `last`. */
function installer(name: string, programs: readonly string[], last = "") {
  const calls = join(root, `${name}.calls`);
  const script = `PATH=/usr/bin:/bin
    echo "$*" >> "${calls}"
    while [ "$1" != --prefix ]; do shift; done
    mkdir -p "$2/bin" && cd "$2/bin" && touch ${programs.join(" ")} && chmod +x *
    ${last}`;
  executables(env.PATH!, [name], script);
  return () => readFileSync(calls, "utf8").trim().split("\n");
}

function publishReleases() {
  for (const name of KUBERNETES_PROGRAMS) {
    published.set(kubernetesPath(name), `the ${name}`).set(kubernetesPath(`${name}.sha256`), sha256(`the ${name}`));
  }
  executables(join(root, ETCD), ["etcd", "etcdctl"], "# the etcd");
  const file = join(root, "etcd.tar.gz");
  create({ file, cwd: root, gzip: true, sync: true }, [ETCD]);
  const archive = readFileSync(file);
  published.set(etcdPath(`${ETCD}.tar.gz`), archive);
  published.set(etcdPath("SHA256SUMS"), `${sha256("other")}  other.zip\n${sha256(archive)}  ${ETCD}.tar.gz\n`);
}

beforeEach(async () => {
  root = mkdtempSync(join(tmpdir(), "countersign-programs-"));
  env = { PATH: join(root, "path"), COUNTERSIGN_CACHE_DIR: join(root, "cache") };
  published = new Map();
  requested = [];
  cutOff = undefined;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  releases = { kubernetes: `${origin}/kubernetes`, etcd: `${origin}/etcd`, platform: "linux", arch: "x64" };
});

afterEach(() => {
  server.close().closeAllConnections();
  rmSync(root, { recursive: true });
});

describe("programs that are already there", () => {
  test("the setting wins over PATH", async () => {
    executables(env.PATH!, ALL);
    env.COUNTERSIGN_SANDBOX_BIN = executables(join(root, "mine"), ALL);
    expect((await find()).etcd).toBe(join(root, "mine", "etcd"));
  });

  test("a setting that lacks programs is an error that names them", async () => {
    executables(env.PATH!, ALL);
    env.COUNTERSIGN_SANDBOX_BIN = executables(join(root, "mine"), ["etcd", "kube-apiserver", "kubectl"]);
    await expect(find()).rejects.toThrow("has no executable kube-controller-manager, kube-scheduler");
  });

  test("PATH is used when it has all five, and only then", async () => {
    installer("micromamba", ALL);
    executables(env.PATH!, ["kubectl"]);
    expect((await find()).kubectl).toContain(env.COUNTERSIGN_CACHE_DIR);
    executables(env.PATH!, ALL);
    expect((await find()).kubectl).toBe(join(env.PATH!, "kubectl"));
  });
});

describe("conda-forge", () => {
  test("installs pinned packages from that channel alone, once", async () => {
    const calls = installer("micromamba", ALL);
    expect(await find()).toEqual(await find());
    expect(calls()).toEqual([
      expect.stringContaining(
        "--override-channels --channel conda-forge kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16",
      ),
    ]);
    expect(requested).toEqual([]);
  });

  test("tries the next installer when one fails", async () => {
    installer("micromamba", ALL, "exit 1");
    const calls = installer("conda", ALL);
    await find();
    expect(calls()).toHaveLength(1);
  });

  test("does not take a killed install for a finished one", async () => {
    installer("micromamba", ALL, "kill -9 $$");
    await expect(find()).rejects.toThrow("micromamba failed");
    const calls = installer("micromamba", ALL);
    await find();
    expect(calls()).toHaveLength(2);
  });

  test("refuses packages that lack a program", async () => {
    installer("mamba", ["other"]);
    const wanted = { packages: { kustomize: "5.7.1" }, programs: ["kustomize"] };
    await expect(installCondaPackages(wanted, { env })).rejects.toThrow("The packages hold no kustomize");
    expect(cachedFiles()).toEqual([]);
  });

  test("two installs at once leave one copy", async () => {
    installer("micromamba", ALL, "sleep 0.2");
    const [first, second] = await Promise.all([find(), find()]);
    expect(first).toEqual(second);
    expect(readdirSync(join(first.etcd, "../../.."))).toHaveLength(2); // the folder and its link
  });

  test("installs again after the folder behind the link was deleted", async () => {
    installer("micromamba", ALL);
    rmSync(realpathSync(join((await find()).etcd, "../..")), { recursive: true });
    expect(isExecutable((await find()).etcd)).toBe(true);
  });
});

describe("official releases", () => {
  beforeEach(publishReleases);

  test("are downloaded when conda fails, and neither is tried again", async () => {
    const calls = installer("micromamba", ALL, "exit 1");
    const programs = await find();
    for (const path of Object.values(programs)) expect(readFileSync(path, "utf8")).toContain(`the ${basename(path)}`);
    expect(readdirSync(dirname(programs.etcd)).sort()).toEqual(ALL.toSorted());

    requested = [];
    expect(await find()).toEqual(programs);
    expect([requested.length, calls().length]).toEqual([0, 1]);
  });

  test.each([kubernetesPath("kube-scheduler"), etcdPath(`${ETCD}.tar.gz`)])(
    "a wrong checksum for %s leaves nothing behind",
    async (path) => {
      published.set(path, "something else");
      await expect(find()).rejects.toThrow(`${path} has the checksum ${sha256("something else")}`);
      expect(cachedFiles()).toEqual([]);
    },
  );

  test("a file with no published checksum is not fetched", async () => {
    published.set(kubernetesPath("kube-apiserver.sha256"), "<html>Sign in to this network</html>");
    await expect(find()).rejects.toThrow("has no checksum for kube-apiserver");
    expect(requested).not.toContain(kubernetesPath("kube-apiserver"));
  });

  test("a download that broke off is made again", async () => {
    cutOff = kubernetesPath("kubectl");
    await expect(find()).rejects.toThrow("broke off");
    cutOff = undefined;
    expect(readFileSync((await find()).kubectl, "utf8")).toBe("the kubectl");
  });
});

test("when nothing works, says why and what to install", async () => {
  releases.platform = "darwin";
  const { message } = await find().catch((error) => error);
  expect(message).toContain("None of micromamba, mamba, conda is on PATH");
  expect(message).toContain("no server release to download for darwin");
  expect(message).toContain("kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16");
  expect(message).toContain("COUNTERSIGN_SANDBOX_BIN");
});
