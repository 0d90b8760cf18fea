import { withQuery } from "@/components/api/request";
import { groupOf, type Target } from "@/lib/kube/target";
import { listingTabs } from "./listings";

/** Where the Cluster page shows an object, if it lists that kind. */
export function listingPath(cluster: string, target: Target): string | undefined {
  const plural = `${target.kind.toLowerCase()}s`;
  const names = [`${plural}.${groupOf(target)}`, ...(groupOf(target) === "" ? [plural] : [])];
  const found = listingTabs.find(({ listings }) => listings.some(({ kind }) => names.includes(kind)));
  return found && withQuery("/cluster", { cluster, tab: found.tab, namespace: target.namespace, q: target.name });
}
