import { spawn } from "node:child_process";
import { once } from "node:events";
import { basename, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { z } from "zod";
import type { Context } from "./kubeconfig";

const execSchema = z.object({
  apiVersion: z.string().optional(),
  command: z.string().min(1),
  args: z.array(z.string()).nullish(),
  env: z.array(z.object({ name: z.string(), value: z.string() })).nullish(),
  provideClusterInfo: z.boolean().nullish(),
});

const issuedSchema = z
  .object({
    token: z.string().optional(),
    clientCertificateData: z.string().optional(),
    clientKeyData: z.string().optional(),
    expirationTimestamp: z.string().nullish(),
  })
  .refine(({ token, clientCertificateData }) => token || clientCertificateData);

export type Issued = z.infer<typeof issuedSchema>;

const longestComplaint = 200;

export function pluginName({ user }: Context): string {
  return `its credential plugin, ${basename(String(user.exec?.command))},`;
}

function environmentOf({ endpoint }: Context, exec: z.infer<typeof execSchema>): NodeJS.ProcessEnv {
  const cluster = { server: endpoint.server, "certificate-authority-data": endpoint.caData };
  const spec = { interactive: false, ...(exec.provideClusterInfo && { cluster }) };
  const inherited = Object.entries(process.env).filter(([name]) => !/^(COUNTERSIGN_|DATABASE_URL$)/.test(name));
  return {
    NODE_ENV: process.env.NODE_ENV,
    ...Object.fromEntries([...inherited, ...(exec.env ?? []).map(({ name, value }) => [name, value])]),
    KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion: exec.apiVersion, kind: "ExecCredential", spec }),
  };
}

function endGroup(leader: number | undefined): void {
  try {
    if (leader) process.kill(-leader, "SIGKILL");
  } catch {
    // It has just ended by itself.
  }
}

/** The library's own runner never ends a plugin that hangs, and keeps a token that the cluster has refused. */
export async function runPlugin(context: Context, signal: AbortSignal): Promise<Issued> {
  const fault = (what: string): Error => new Error(`${pluginName(context)} ${what}`);
  const exec = execSchema.safeParse(context.user.exec).data;
  if (!exec) throw fault("has no valid command, args and env in the kubeconfig");
  const command = exec.command.includes("/") ? resolve(context.folder, exec.command) : exec.command;
  const child = spawn(command, exec.args ?? [], {
    env: environmentOf(context, exec),
    stdio: ["ignore", "pipe", "pipe"],
    // In a group of its own, so that what a script has started ends with it.
    detached: true,
  });
  signal.addEventListener("abort", () => endGroup(child.pid));
  const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, "close", { signal })]);
  const [output, complaint] = await ended.catch((error: NodeJS.ErrnoException) => {
    throw fault(signal.aborted ? "did not answer in time" : `cannot be run (${error.code})`);
  });
  if (child.exitCode !== 0) {
    const lastLine = complaint.trim().split("\n").at(-1)?.slice(0, longestComplaint);
    throw fault(`failed: ${lastLine || "it gave no reason"}`);
  }
  try {
    return issuedSchema.parse(JSON.parse(output).status);
  } catch {
    throw fault("printed no ExecCredential with a token or a certificate");
  }
}
