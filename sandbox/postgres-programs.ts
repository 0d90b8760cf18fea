import { existsSync, readdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "@/lib/runtime/errors";
import type { Log } from "./log";
import { installCondaPackages } from "./programs/conda";
import { findOnPath, isExecutable, type Env } from "./programs/path";

const WANTED = { packages: { postgresql: "18.6" }, programs: ["initdb", "postgres"] };
const DEBIAN = "/usr/lib/postgresql";

/** The folder of a PostgreSQL server that is already here, or else of the pinned one from conda-forge. */
export async function findPostgres(env: Env, log?: Log): Promise<string> {
  const onPath = findOnPath("postgres", env);
  const debian = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];
  const present = [
    ...(onPath ? [dirname(realpathSync(onPath))] : []),
    ...debian.map((version) => join(DEBIAN, version, "bin")),
  ].find((folder) => WANTED.programs.every((name) => isExecutable(join(folder, name))));
  if (present) return present;

  // For root it runs as another user, who cannot read root's home.
  const cache = process.getuid?.() === 0 ? { XDG_CACHE_HOME: "/var/cache" } : {};
  return installCondaPackages(WANTED, { env: { ...env, ...cache }, log }).catch((error: unknown) => {
    throw new Error(`Could not install PostgreSQL. Put its initdb and postgres on PATH.\n${messageOf(error)}`);
  });
}
