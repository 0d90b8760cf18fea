import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { KubeConfig, type Cluster as Endpoint, type User } from "@kubernetes/client-node";
import { load } from "js-yaml";
import { z } from "zod";
import type { ClusterConfig } from "@/lib/config/schema";
import { objectAt, objectsAt, textAt, type Json, type JsonObject } from "@/lib/kube/json";

/** `podRoot` is the folder under which a Pod's service account is mounted, if that is not `/`. */
export type Source = Pick<ClusterConfig, "name" | "context" | "kubeconfig" | "inCluster"> & { podRoot?: string };

/** What a kubeconfig says about one context. The paths in it start from `folder`. */
export type Context = {
  endpoint: Endpoint;
  user: User;
  tokenFile?: string;
  /** The headers with which the user acts as someone else. */
  impersonation?: Record<string, string[]>;
  folder: string;
};

const impersonationSchema = z.object({
  as: z.string().nullish(),
  "as-uid": z.string().nullish(),
  "as-groups": z.array(z.string()).nullish(),
  "as-user-extra": z.record(z.string(), z.array(z.string())).nullish(),
});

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

function impersonationOf(entry: JsonObject): Context["impersonation"] {
  const fault = (what: string): Error => new Error(`The kubeconfig's user ${textAt(entry, "name")} ${what}`);
  const { data: user, error } = impersonationSchema.safeParse(objectAt(entry, "user"));
  if (!user) throw fault(`has an invalid ${String(error.issues[0]?.path[0])}`);
  const extras = Object.entries(user["as-user-extra"] ?? {});
  const headers: [string, string[]][] = [
    ["Impersonate-User", user.as ? [user.as] : []],
    ["Impersonate-Uid", user["as-uid"] ? [user["as-uid"]] : []],
    ["Impersonate-Group", user["as-groups"] ?? []],
    ...extras.map(([key, values]): [string, string[]] => [`Impersonate-Extra-${encodeURIComponent(key)}`, values]),
  ];
  const given = headers.filter(([, values]) => values.length > 0);
  if (given.length > 0 && !user.as) throw fault("needs `as` beside as-groups, as-uid or as-user-extra");
  // The API server reads a header as UTF-8, and Node writes each character as one byte.
  const asBytes = (text: string): string => Buffer.from(text).toString("latin1");
  return Object.fromEntries(given.map(([name, values]) => [name, values.map(asBytes)]));
}

/** The library overlooks `tokenFile` and most of impersonation, and does not say which file a user came from. */
function originOf({ kubeconfig }: Source, user: User): Omit<Context, "endpoint" | "user"> {
  const defaults = process.env.KUBECONFIG || join(homedir(), ".kube", "config");
  for (const file of (kubeconfig ? [kubeconfig] : defaults.split(delimiter)).filter(existsSync)) {
    // The parser gives plain data, and the library has just read the same file.
    const content = unquoted(file, () => load(readFileSync(file, "utf8")) as Json);
    const entry = objectsAt(content, "users").find(({ name }) => name === user.name);
    if (!entry) continue;
    const [folder, tokenFile] = [dirname(file), textAt(entry, "user", "tokenFile")];
    return { folder, tokenFile: tokenFile && resolve(folder, tokenFile), impersonation: impersonationOf(entry) };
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
