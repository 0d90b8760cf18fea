import { join } from "node:path";
import type { Log } from "@/sandbox/log";
import { installCondaPackages } from "./conda";
import { findOnPath } from "./path";
import { KUSTOMIZE_VERSION } from "./versions";

/** The kustomize program that is already here, or else the pinned one from conda-forge. */
export async function findKustomize(log?: Log): Promise<string> {
  const present = process.env.COUNTERSIGN_KUSTOMIZE || findOnPath("kustomize", process.env);
  if (present) return present;
  const wanted = { packages: { kustomize: KUSTOMIZE_VERSION }, programs: ["kustomize"] };
  return join(await installCondaPackages(wanted, { log }), "kustomize");
}
