import { chmod, mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { extract } from "tar";
import type { Log } from "@/sandbox/log";
import { cacheDir, fillCacheEntry } from "./cache";
import { downloadVerified } from "./download";
import type { Env } from "./path";
import { ETCD_RELEASE_VERSION, KUBERNETES_PROGRAMS, KUBERNETES_VERSION } from "./versions";

/** Where releases are published, and the machine to fetch them for. */
export type Releases = { kubernetes: string; etcd: string; platform: string; arch: string };

export const OFFICIAL_RELEASES: Releases = {
  kubernetes: "https://dl.k8s.io/release",
  etcd: "https://github.com/etcd-io/etcd/releases/download",
  platform: process.platform,
  arch: process.arch,
};

export const GO_ARCHITECTURES: Record<string, string> = { x64: "amd64", arm64: "arm64" };

export function releaseFolder({ platform, arch }: Releases, env: Env): string {
  const name = `etcd-${ETCD_RELEASE_VERSION}_kubernetes-${KUBERNETES_VERSION}`;
  return join(cacheDir(env), `releases-${platform}-${arch}`, name);
}

/** Downloads the programs into the cache, unless they are there, and resolves with their folder. */
export async function downloadReleases(releases: Releases, env: Env, log: Log): Promise<string> {
  const arch = GO_ARCHITECTURES[releases.arch];
  if (releases.platform !== "linux" || !arch) {
    throw new Error(`There is no server release to download for ${releases.platform} on ${releases.arch}.`);
  }
  const entry = releaseFolder(releases, env);
  await fillCacheEntry(entry, async (folder) => {
    await mkdir(folder);
    for (const name of KUBERNETES_PROGRAMS) {
      log(`Downloading ${name} ${KUBERNETES_VERSION}`);
      const url = `${releases.kubernetes}/v${KUBERNETES_VERSION}/bin/linux/${arch}/${name}`;
      await downloadVerified(url, `${url}.sha256`, join(folder, name));
      await chmod(join(folder, name), 0o755);
    }
    log(`Downloading etcd ${ETCD_RELEASE_VERSION}`);
    await downloadEtcd(`${releases.etcd}/v${ETCD_RELEASE_VERSION}`, arch, folder);
  });
  return entry;
}

async function downloadEtcd(release: string, arch: string, folder: string): Promise<void> {
  const name = `etcd-v${ETCD_RELEASE_VERSION}-linux-${arch}`;
  const archive = join(folder, `${name}.tar.gz`);
  await downloadVerified(`${release}/${name}.tar.gz`, `${release}/SHA256SUMS`, archive);
  await extract({ file: archive, cwd: folder, strip: 1, strict: true, preserveOwner: false }, [`${name}/etcd`]);
  await chmod(join(folder, "etcd"), 0o755);
  await rm(archive);
}
