import type { Agent } from "node:http";
import type { RequestOptions } from "node:https";
import { KubeConfig } from "@kubernetes/client-node";
import type { ClusterConfig } from "@/lib/config/schema";

export type Credentials = {
  server: URL;
  agent: Agent;
  headers: RequestOptions["headers"];
  auth: RequestOptions["auth"];
};

function loadKubeConfig({ kubeconfig, inCluster }: Pick<ClusterConfig, "kubeconfig" | "inCluster">): KubeConfig {
  const config = new KubeConfig();
  if (inCluster) config.loadFromCluster();
  else if (kubeconfig) config.loadFromFile(kubeconfig);
  else config.loadFromDefault();
  return config;
}

/** A context's name can hold anything, such as an ARN. A cluster's name stands in URLs. */
export function clusterNameOf(context: string): string {
  return (
    context
      .replace(/[^\w.-]+/g, "-")
      .slice(-100)
      .replace(/^[^A-Za-z0-9]+/, "") || "default"
  );
}

/** With no clusters configured, the current context is the one. */
export function currentContextCluster(): ClusterConfig | undefined {
  const config = loadKubeConfig({ inCluster: false });
  const context = config.getCurrentContext();
  // Where it finds no kubeconfig, the library makes up this context, for http://localhost:8080.
  if (!context || context === "loaded-context") return undefined;
  return { name: clusterNameOf(context), context, inCluster: false };
}

export function selectContext(cluster: ClusterConfig): KubeConfig {
  const config = loadKubeConfig(cluster);
  // Never the current context: `kubectl config use-context` must not point a named cluster somewhere else.
  const context = cluster.inCluster ? config.getCurrentContext() : (cluster.context ?? cluster.name);
  config.setCurrentContext(context);
  if (!config.getContextObject(context) || !config.getCurrentCluster()) {
    const known = config.getContexts().map(({ name }) => name);
    throw new Error(
      `The cluster ${cluster.name} needs the kubeconfig context "${context}". There is: ${known.join(", ")}.`,
    );
  }
  return config;
}

/** Runs exec plugins and reads token files as needed. The agent is new each time, and has no connections yet. */
export async function resolveCredentials(config: KubeConfig): Promise<Credentials & { identity: string }> {
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options);
  // The library always sets an agent, with the certificates and any proxy, but gives no way to pass it options.
  const agent = Object.assign(options.agent as Agent, { keepAlive: true, maxSockets: 64 });
  const { headers, auth, ca, cert } = options;
  return { server: new URL(config.getCurrentCluster()?.server ?? ""), agent, headers, auth, identity: `${ca}${cert}` };
}
