import { existsSync, readFileSync } from "node:fs";
import type { WebhookSettings } from "@/lib/config/mutations";

const namespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace";
const ownNamespace = existsSync(namespaceFile) ? readFileSync(namespaceFile, "utf8").trim() : undefined;

/** With the webhook down and failing closed, the Pods that would bring it back must still be admitted. */
export function exemptNamespaces({ service, exemptNamespaces: listed }: WebhookSettings): string[] {
  const names = ["kube-system", service?.namespace ?? ownNamespace, ...listed];
  return [...new Set(names.filter((name) => name !== undefined))];
}
