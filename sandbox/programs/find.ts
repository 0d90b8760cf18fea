import { join, resolve } from "node:path";
import { messageOf } from "@/lib/runtime/errors";
import type { Log } from "@/sandbox/log";
import { cacheDir } from "./cache";
import { condaPrefix, condaSpecs, installCondaPackages, type CondaPackages } from "./conda";
import { findOnPath, isExecutable, type Env } from "./path";
import { downloadReleases, releaseFolder, type Releases } from "./releases";
import { ETCD_CONDA_VERSION, KUBERNETES_PROGRAMS, KUBERNETES_VERSION } from "./versions";

const NAMES = ["etcd", ...KUBERNETES_PROGRAMS] as const;
export type ProgramName = (typeof NAMES)[number];
export type Programs = Record<ProgramName, string>;

const PACKAGES: CondaPackages = {
  packages: {
    "kubernetes-server": KUBERNETES_VERSION,
    "kubernetes-client": KUBERNETES_VERSION,
    etcd: ETCD_CONDA_VERSION,
  },
  programs: NAMES,
};

/** Finds the sandbox's programs, installing them if need be. All five come from one source, so their versions agree. */
export async function findPrograms({
  env,
  releases,
  log,
}: {
  env: Env;
  releases: Releases;
  log: Log;
}): Promise<Programs> {
  if (env.COUNTERSIGN_SANDBOX_BIN) return fromSetting(resolve(env.COUNTERSIGN_SANDBOX_BIN));

  const present = [
    programsAt((name) => findOnPath(name, env) ?? ""),
    programsIn(join(condaPrefix(PACKAGES, env), "bin")),
    programsIn(releaseFolder(releases, env)),
  ].find((programs) => missingFrom(programs).length === 0);
  if (present) return present;

  const failures: string[] = [];
  const sources = {
    "conda-forge": () => installCondaPackages(PACKAGES, { env, log }),
    "official releases": () => downloadReleases(releases, env, log),
  };
  for (const [source, install] of Object.entries(sources)) {
    try {
      const programs = programsIn(await install());
      if (missingFrom(programs).length === 0) return programs;
      failures.push(`- ${source}: the cached copy is damaged. Delete ${cacheDir(env)}.`);
    } catch (error) {
      failures.push(`- ${source}: ${messageOf(error)}`);
    }
  }
  throw new Error(
    [
      `The sandbox needs ${NAMES.join(", ")}, and could not install them.`,
      ...failures,
      "Install them into a folder of your choice, for example with",
      `  micromamba create --prefix <folder> --channel conda-forge ${condaSpecs(PACKAGES).join(" ")}`,
      "and set COUNTERSIGN_SANDBOX_BIN=<folder>/bin, or put all five on PATH.",
    ].join("\n"),
  );
}

function fromSetting(folder: string): Programs {
  const programs = programsIn(folder);
  const missing = missingFrom(programs);
  if (missing.length === 0) return programs;
  throw new Error(
    `COUNTERSIGN_SANDBOX_BIN names ${folder}, which has no executable ${missing.join(", ")}. ` +
      "Add what is missing, or unset it to have the programs installed.",
  );
}

function programsIn(folder: string): Programs {
  return programsAt((name) => join(folder, name));
}

function programsAt(pathOf: (name: ProgramName) => string): Programs {
  // `fromEntries` forgets which keys it was given.
  return Object.fromEntries(NAMES.map((name) => [name, pathOf(name)])) as Programs;
}

function missingFrom(programs: Programs): ProgramName[] {
  return NAMES.filter((name) => !isExecutable(programs[name]));
}
