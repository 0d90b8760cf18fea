import { generateKeyPairSync, randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { chmod, mkdir, rename, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import lockfile from "proper-lockfile";
import { stringify } from "yaml";

export type Layout = Record<
  | "root"
  | "kubeconfig"
  | "logs"
  | "auditLog"
  | "node"
  | "state"
  | "certDir"
  | "cert"
  | "key"
  | "serviceAccountKey"
  | "tokens"
  | "auditPolicy",
  string
>;

/** Each part has its own user, so that the audit log can tell them from the admin. */
const USERS = {
  admin: "sandbox-admin",
  controllers: "system:kube-controller-manager",
  scheduler: "system:kube-scheduler",
  simulation: "system:sandbox-simulation",
};
export type Tokens = Record<keyof typeof USERS, string>;

const AUDIT_POLICY = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["RequestReceived"],
  rules: [
    { level: "None", users: ["system:apiserver", USERS.controllers, USERS.scheduler, USERS.simulation] },
    { level: "Metadata" },
  ],
};

export function layoutOf(dataDir: string): Layout {
  const root = resolve(dataDir);
  const state = join(root, "control-plane");
  return {
    root,
    kubeconfig: join(root, "kubeconfig"),
    logs: join(root, "logs"),
    auditLog: join(root, "logs", "audit.log"),
    node: join(root, "node"),
    state,
    certDir: join(state, "certs"),
    cert: join(state, "certs", "apiserver.crt"),
    key: join(state, "certs", "apiserver.key"),
    serviceAccountKey: join(state, "service-account.key"),
    tokens: join(state, "tokens.csv"),
    auditPolicy: join(state, "audit-policy.yaml"),
  };
}

/** Claims the folder for this process, and resolves with the function that gives it back. */
export async function lockDataDir(layout: Layout): Promise<() => Promise<void>> {
  await mkdir(layout.state, { recursive: true, mode: 0o700 });
  try {
    const release = await lockfile.lock(layout.state, {
      // The retries outlast the lock that a killed process leaves behind.
      stale: 5_000,
      retries: { retries: 14, factor: 1, minTimeout: 500 },
      // A laptop that slept misses its refreshes, which is no reason to end the process.
      onCompromised: () => {},
    });
    return () => release().catch(() => {});
  } catch (error) {
    if (!(error instanceof Error && "code" in error && error.code === "ELOCKED")) throw error;
    throw new Error(`A sandbox is already running in ${layout.root}. Stop it, or use another data folder.`);
  }
}

/** Writes what the programs read at start, and resolves with this run's tokens. */
export async function prepareDataDir(layout: Layout): Promise<Tokens> {
  // This mode is all that guards etcd's socket.
  await chmod(layout.state, 0o700);
  await mkdir(layout.logs, { recursive: true, mode: 0o700 });
  // The API server's self-signed certificate lasts a year, and it makes a new one only when there is none.
  await rm(layout.certDir, { recursive: true, force: true });
  await writeFile(layout.auditPolicy, stringify(AUDIT_POLICY));

  if (!existsSync(layout.serviceAccountKey)) {
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    const draft = `${layout.serviceAccountKey}.new`;
    await writeFile(draft, privateKey.export({ type: "sec1", format: "pem" }), { mode: 0o600 });
    await rename(draft, layout.serviceAccountKey);
  }

  const rows: string[] = [];
  const issue = (user: string): string => {
    const token = randomBytes(24).toString("hex");
    rows.push(`${token},${user},${user},system:masters\n`);
    return token;
  };
  const tokens = {
    admin: issue(USERS.admin),
    controllers: issue(USERS.controllers),
    scheduler: issue(USERS.scheduler),
    simulation: issue(USERS.simulation),
  };
  await writeFile(layout.tokens, rows.join(""), { mode: 0o600 });
  return tokens;
}
