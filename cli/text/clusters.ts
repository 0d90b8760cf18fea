import { oneLine } from "@/cli/terminal";
import type { PlanView } from "@/lib/wire/plans";
import { describeCluster, type Environments } from "@/lib/workflow/environments";

/** Those that its steps are in, each with its environment. `named` is for a plan with no step. */
export function describeClusters({ steps }: PlanView, environments: Environments, named?: string): string[] {
  const names = steps.length === 0 && named ? [named] : steps.map(({ cluster }) => cluster);
  return [...new Set(names)].map((name) => describeCluster(name, environments.get(name)));
}

/** Nothing where there are no environments: the requester has named the cluster, or there is only one. */
export function clusterLines(plan: PlanView, environments: Environments): string[] {
  return environments.size === 0 ? [] : describeClusters(plan, environments).map((one) => oneLine(`Cluster: ${one}`));
}
