import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster } from "@/lib/cluster/cluster";
import { identityOf } from "@/lib/cluster/identity";
import { currentContextCluster, selectContext } from "@/lib/cluster/kubeconfig";
import { readObject } from "@/lib/cluster/read";
import { connect } from "@/lib/cluster/registry";
import { objectAt, textAt, type JsonObject } from "@/lib/kube/json";
import { parseTarget } from "@/lib/kube/target";
import { accessName } from "./connect-access";

type Reach = { kubeconfig?: string; context?: string; server?: string; proxyUrl?: string };

const tokenSecret = parseTarget({ apiVersion: "v1", kind: "Secret", namespace: accessName, name: accessName });

/** A controller fills the Secret in, a moment after it is applied. */
async function issuedData(cluster: Cluster): Promise<JsonObject> {
  for (let tries = 0; tries < 100; tries += 1) {
    const secret = await readObject(cluster, tokenSecret);
    if (!secret) throw new Error(`There is no account yet. Apply what "countersign connect ${cluster.name}" prints.`);
    if (textAt(secret, "data", "token")) return objectAt(secret, "data");
    await sleep(100);
  }
  throw new Error(`The cluster has put no token into the Secret ${accessName}/${accessName}.`);
}

/** Reads the account's token with the operator's own credentials, none of which enter the result. */
export async function accountKubeconfig(
  name: string,
  { kubeconfig, server, proxyUrl, ...reach }: Reach,
): Promise<{ kubeconfig: JsonObject; identity: string }> {
  const context = reach.context ?? currentContextCluster(kubeconfig)?.context;
  if (!context) throw new Error("There is no current kubeconfig context. Name one with --context.");
  const source = { name, context, kubeconfig, inCluster: false };
  const { endpoint } = selectContext(source);
  if (proxyUrl === undefined && endpoint.proxyUrl?.includes("@"))
    throw new Error("Your kubeconfig's proxy-url holds your own login. Give Countersign's with --proxy-url.");
  const operator = connect(source);
  const [data, marks] = await Promise.all([issuedData(operator), operator.transport.readMarks()]).finally(() =>
    operator.transport.close(),
  );
  const trusted = endpoint.caFile ? await readFile(endpoint.caFile, "base64") : endpoint.caData;
  const cluster = {
    server: server ?? endpoint.server,
    "certificate-authority-data": endpoint.skipTLSVerify ? textAt(data, "ca.crt") : trusted,
    "tls-server-name": endpoint.tlsServerName,
    "proxy-url": (proxyUrl ?? endpoint.proxyUrl) || undefined,
  };
  const token = Buffer.from(textAt(data, "token") ?? "", "base64").toString();
  return {
    identity: identityOf(marks),
    kubeconfig: {
      apiVersion: "v1",
      kind: "Config",
      "current-context": name,
      clusters: [{ name, cluster }],
      users: [{ name, user: { token } }],
      contexts: [{ name, context: { cluster: name, user: name } }],
    },
  };
}
