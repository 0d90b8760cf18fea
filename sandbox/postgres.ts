import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { chown, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { Daemon } from "./daemon";
import type { Log } from "./log";
import { freePort, LOOPBACK } from "./ports";
import { findPostgres } from "./postgres-programs";

type Options = {
  log?: Log;
  /** A key and its certificate, in one PEM text. With it the server takes TLS, besides plain text. */
  certificate?: string;
};

type Postgres = {
  /** Holds its Unix socket. */
  folder: string;
  /** Of an empty database, as a user who may create more. */
  url: string;
  /** `immediate` skips the shutdown, so that it recovers as after a crash. It stays down until `whileDown` ends. */
  restart(options?: { immediate?: boolean; whileDown?: () => Promise<unknown> }): Promise<void>;
  /** Also deletes the data. */
  stop(): Promise<void>;
};

// PostgreSQL refuses to run as root.
const NOBODY = { uid: 65534, gid: 65534 };

async function answers(url: string): Promise<boolean> {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  await client.end();
  return true;
}

/** A PostgreSQL server on a loopback port. Its folder is its own, since another user must be able to reach it. */
export async function startPostgres({ log, certificate }: Options = {}): Promise<Postgres> {
  const bin = await findPostgres(process.env, log);
  const user = process.getuid?.() === 0 ? NOBODY : undefined;
  const cwd = await mkdtemp(join(tmpdir(), "countersign-postgres-"));
  const [port, password] = [await freePort(), randomBytes(16).toString("hex")];
  const url = `postgresql://countersign:${password}@${LOOPBACK}:${port}/postgres`;
  // Without fsync a commit still survives the end of the server, though not of the machine.
  const settings = [`listen_addresses=${LOOPBACK}`, `port=${port}`, `unix_socket_directories=${cwd}`, "fsync=off"];
  if (certificate) settings.push("ssl=on", "ssl_cert_file=../certificate", "ssl_key_file=../certificate");
  const args = ["-D", "data", ...[...settings, "max_connections=200"].flatMap((setting) => ["-c", setting])];
  let daemon: Daemon | undefined;

  async function start(): Promise<void> {
    const logFile = join(cwd, "postgres.log");
    daemon = new Daemon({ name: "postgres", path: join(bin, "postgres"), args, cwd, logFile, user });
    await daemon.ready(() => answers(url));
  }
  async function stop(): Promise<void> {
    await daemon?.stop("SIGQUIT");
    await rm(cwd, { recursive: true, force: true });
  }

  try {
    const files = { password, certificate: certificate ?? "" };
    for (const [name, text] of Object.entries(files)) await writeFile(join(cwd, name), text, { mode: 0o600 });
    if (user) for (const name of [".", ...Object.keys(files)]) await chown(join(cwd, name), user.uid, user.gid);
    const login = ["--username=countersign", "--pwfile=password", "--auth=scram-sha-256"];
    const layout = ["--pgdata=data", "--encoding=UTF8", "--locale=C", "--no-sync"];
    await promisify(execFile)(join(bin, "initdb"), [...login, ...layout], { cwd, ...user });
    await start();
  } catch (error) {
    await stop();
    throw error;
  }
  return {
    folder: cwd,
    url,
    stop,
    async restart({ immediate = false, whileDown } = {}) {
      await daemon?.stop(immediate ? "SIGQUIT" : "SIGINT");
      try {
        await whileDown?.();
      } finally {
        await start();
      }
    },
  };
}
