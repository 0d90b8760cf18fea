import { readFileSync } from "node:fs";
import { rename, writeFile } from "node:fs/promises";
import { parse, stringify } from "yaml";
import { z } from "zod";

export type Access = { server: string; ca: string; token: string };

const NAME = "sandbox";

const kubeconfigSchema = z.object({
  clusters: z.tuple([
    z.object({ cluster: z.object({ server: z.string(), "certificate-authority-data": z.string() }) }),
  ]),
  users: z.tuple([z.object({ user: z.object({ token: z.string() }) })]),
});

export async function writeKubeconfig(path: string, { server, ca, token }: Access): Promise<void> {
  const text = stringify({
    apiVersion: "v1",
    kind: "Config",
    "current-context": NAME,
    contexts: [{ name: NAME, context: { cluster: NAME, user: NAME } }],
    clusters: [{ name: NAME, cluster: { server, "certificate-authority-data": Buffer.from(ca).toString("base64") } }],
    users: [{ name: NAME, user: { token } }],
  });
  // Writing in place would keep an older file's mode, and could show a reader half a file.
  await writeFile(`${path}.new`, text, { mode: 0o600 });
  await rename(`${path}.new`, path);
}

/** Reads what `writeKubeconfig` wrote; it is no general kubeconfig loader. */
export function readKubeconfig(path: string): Access {
  const { clusters, users } = kubeconfigSchema.parse(parse(readFileSync(path, "utf8")));
  const { server, "certificate-authority-data": ca } = clusters[0].cluster;
  return { server, ca: Buffer.from(ca, "base64").toString(), token: users[0].user.token };
}
