import { resolve } from "node:path";
import type { Config } from "./schema";

/** A relative path in the configuration starts from the file's own folder. */
export function withPathsIn(folder: string, config: Config): Config {
  function resolved<Section extends Partial<Record<Key, string>>, Key extends string>(
    section: Section,
    ...keys: Key[]
  ): Section {
    const paths = keys.flatMap((key) => (section[key] ? [[key, resolve(folder, section[key])]] : []));
    return { ...section, ...Object.fromEntries(paths) };
  }
  const { clusters, repositories, signIn, notifications, mutations } = config;
  return {
    ...config,
    clusters: clusters?.map((one) => resolved(one, "kubeconfig")),
    repositories: repositories.map((one) => resolved(one, "passwordFile", "caFile", "sshKeyFile", "knownHostsFile")),
    signIn: { ...signIn, oidc: signIn.oidc && resolved(signIn.oidc, "clientSecretFile") },
    notifications: { receivers: notifications.receivers.map((one) => resolved(one, "urlFile", "secretFile")) },
    mutations: { ...mutations, webhook: resolved(mutations.webhook, "certFile", "keyFile", "caFile", "clientCaFile") },
  };
}
