import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { copyFile, mkdir, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { create } from "tar";
import { GO_ARCHITECTURES } from "@/sandbox/programs/releases";

/** One image under two names, so that a rollout has somewhere to go. It also holds each Pod's namespaces open. */
export const BUSYBOX = "example.com/busybox:1";
export const NEXT_BUSYBOX = "example.com/busybox:2";

/** Makes an image of a static busybox in `folder`, and resolves with its archive, in the format of `docker save`. */
export async function packBusybox(busybox: string, folder: string): Promise<string> {
  const at = (path: string): string => join(folder, path);
  await rm(folder, { recursive: true, force: true });
  for (const path of ["bin", "tmp"]) await mkdir(at(path), { recursive: true });
  await copyFile(busybox, at("bin/busybox"));
  const applets = execFileSync(busybox, ["--list"], { encoding: "utf8" }).trim().split("\n");
  for (const applet of applets) if (applet !== "busybox") await symlink("busybox", at(`bin/${applet}`));
  await create({ cwd: folder, file: at("layer.tar") }, ["bin", "tmp"]);

  const digest = createHash("sha256")
    .update(await readFile(at("layer.tar")))
    .digest("hex");
  const config = {
    os: "linux",
    architecture: GO_ARCHITECTURES[process.arch],
    // Process 1 gets no signal that it does not handle, and would sit out every grace period.
    config: { Env: ["PATH=/bin"], Cmd: ["sh", "-c", "trap 'exit 0' TERM; sleep 1000d & wait"] },
    rootfs: { type: "layers", diff_ids: [`sha256:${digest}`] },
  };
  const manifest = [{ Config: "config.json", RepoTags: [BUSYBOX, NEXT_BUSYBOX], Layers: ["layer.tar"] }];
  await writeFile(at("config.json"), JSON.stringify(config));
  await writeFile(at("manifest.json"), JSON.stringify(manifest));
  await create({ cwd: folder, file: at("image.tar") }, ["manifest.json", "config.json", "layer.tar"]);
  return at("image.tar");
}
