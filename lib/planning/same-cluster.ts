import { isByAddress } from "@/lib/cluster/identity";
import { loadChange } from "@/lib/db/changes";
import { readCheckedPlan } from "@/lib/db/documents";
import type { PinnedIntent } from "@/lib/intents/intent";
import { stackIdOf, stackName } from "@/lib/intents/stack";
import type { Finding } from "@/lib/plan/finding";
import { identityIn } from "@/lib/plan/stages";
import { whyOtherCluster, type Planning } from "@/lib/planning/preview/planning";
import { findOwnStack } from "@/lib/planning/stacks/origin";

async function plannedFor({ store, cluster }: Planning, changeId: string): Promise<string | undefined> {
  return identityIn(await readCheckedPlan(store, await loadChange(store, changeId)), cluster.name);
}

/** Work moves to another cluster only once the operator has named that one in the configuration file. */
async function moveFindings({ cluster }: Planning, earlier: string | undefined, what: string): Promise<Finding[]> {
  const why = await whyOtherCluster(cluster, earlier);
  if (!why) return [];
  if (cluster.transport.pinnedIdentity) {
    const message = `${what} another cluster, which the operator has since replaced with this one. Nothing is removed from the earlier cluster.`;
    return [{ code: "cluster-replaced", severity: "warning", message }];
  }
  const message = `${what} another cluster. ${why} An operator can point the name back or, if the cluster was rebuilt, set "identity: ${cluster.identity}" on it in the configuration file.`;
  return [{ code: "other-cluster", severity: "blocker", message }];
}

/** Whether the cluster is the one that the stack, the change to undo, or the earlier plan belongs to. */
export async function checkSameCluster(planning: Planning, intent: PinnedIntent): Promise<Finding[]> {
  const { cluster, occasion } = planning;
  const findings: Finding[] = [];
  const why = intent.reverts && (await whyOtherCluster(cluster, await plannedFor(planning, intent.reverts)));
  if (why) {
    const message = `The change was made in another cluster, so there is nothing to revert in this one. ${why}`;
    return [{ code: "other-cluster", severity: "blocker", message }];
  }
  if ("stack" in intent) {
    const stack = await findOwnStack(planning, stackIdOf(intent));
    const earlier = stack && !stack.deleted ? stack.clusterIdentity : undefined;
    findings.push(...(await moveFindings(planning, earlier, `The stack ${stackName(intent)} was last applied to`)));
  }
  if (findings.length === 0 && occasion.purpose === "replan") {
    const earlier = await plannedFor(planning, occasion.changeId);
    findings.push(...(await moveFindings(planning, earlier, "This change was last planned for")));
  }
  if (cluster.identity && isByAddress(cluster.identity)) {
    const message = `Countersign may not get the Namespace kube-system, so it knows ${cluster.name} only by its address and certificate authority. A cluster rebuilt with the same two would pass for it.`;
    findings.push({ code: "identity-by-address", severity: "info", message });
  }
  return findings;
}
