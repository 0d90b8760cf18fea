import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { KubeConfig, type Cluster as Endpoint, type User } from "@kubernetes/client-node";
import { load } from "js-yaml";
import type { ClusterConfig } from "@/lib/config/schema";
import { objectsAt, textAt, type Json } from "@/lib/kube/json";

/** `podRoot` is the folder under which a Pod's service account is mounted, if that is not `/`. */
export type Source = Pick<ClusterConfig, "name" | "context" | "kubeconfig" | "inCluster"> & { podRoot?: string };

/** What a kubeconfig says about one context. The paths in it start from `folder`. */
export type Context = { endpoint: Endpoint; user: User; tokenFile?: string; folder: string };

/** The parser's message quotes the lines around a fault, which can hold a token. */
function unquoted<Result>(file: string | undefined, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof Error) || !["YAMLException", "TypeError"].includes(error.name)) throw error;
    throw new Error(`${file ?? "The default kubeconfig"} is not a valid kubeconfig`);
  }
}

function loadKubeConfig({ kubeconfig, inCluster, podRoot }: Omit<Source, "name">): KubeConfig {
  const config = new KubeConfig();
  if (inCluster) config.loadFromCluster(podRoot);
  else unquoted(kubeconfig, () => (kubeconfig ? config.loadFromFile(kubeconfig) : config.loadFromDefault()));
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
export function currentContextCluster(kubeconfig?: string): ClusterConfig | undefined {
  const context = loadKubeConfig({ kubeconfig, inCluster: false }).getCurrentContext();
  // Where it finds no kubeconfig, the library makes up this context, for http://localhost:8080.
  if (!context || context === "loaded-context") return undefined;
  return { name: clusterNameOf(context), context, kubeconfig, inCluster: false };
}

/** The library overlooks `tokenFile`, and does not say which file a user came from. */
function originOf({ kubeconfig }: Source, user: User): Pick<Context, "tokenFile" | "folder"> {
  const defaults = process.env.KUBECONFIG || join(homedir(), ".kube", "config");
  for (const file of (kubeconfig ? [kubeconfig] : defaults.split(delimiter)).filter(existsSync)) {
    // The parser gives plain data, and the library has just read the same file.
    const content = unquoted(file, () => load(readFileSync(file, "utf8")) as Json);
    const entry = objectsAt(content, "users").find(({ name }) => name === user.name);
    const tokenFile = textAt(entry, "user", "tokenFile");
    if (entry) return { folder: dirname(file), tokenFile: tokenFile && resolve(dirname(file), tokenFile) };
  }
  return { folder: "." };
}

export function selectContext(source: Source): Context {
  const config = loadKubeConfig(source);
  // Never the current context: `kubectl config use-context` must not point a named cluster somewhere else.
  const context = source.inCluster ? config.getCurrentContext() : (source.context ?? source.name);
  config.setCurrentContext(context);
  const endpoint = config.getCurrentCluster();
  if (!endpoint) {
    const known = config.getContexts().map(({ name }) => name);
    throw new Error(
      `The cluster ${source.name} needs the kubeconfig context "${context}". There is: ${known.join(", ")}.`,
    );
  }
  const user = config.getCurrentUser() ?? { name: "" };
  const mounted = textAt(user.authProvider, "config", "tokenFile");
  if (mounted) return { endpoint, user: { name: user.name }, tokenFile: mounted, folder: "." };
  return { endpoint, user, ...originOf(source, user) };
}
