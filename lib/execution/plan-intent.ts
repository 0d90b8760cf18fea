import { planCordon } from "@/lib/actions/cordon";
import { planDelete } from "@/lib/actions/delete";
import { planDeletePod } from "@/lib/actions/delete-pod";
import { planDrain } from "@/lib/actions/drain";
import { planEdit } from "@/lib/actions/edit";
import { blocked } from "@/lib/actions/planning";
import { planRestart } from "@/lib/actions/restart";
import { planRollback } from "@/lib/actions/rollback";
import { planRunNow } from "@/lib/actions/run-now";
import { planScale } from "@/lib/actions/scale";
import { planSetConfig } from "@/lib/actions/set-config";
import { planSetImage, planSetResources } from "@/lib/actions/set-container";
import { planSuspend } from "@/lib/actions/suspend";
import { planRegistration } from "@/lib/admission/plan-registration";
import { lacksPermission } from "@/lib/cluster/error";
import { boundTo, boundToPresent } from "@/lib/cluster/identity";
import { assessImpact } from "@/lib/impact/assess";
import { shareReads } from "@/lib/impact/reads";
import { namespaceOf, type PinnedIntent } from "@/lib/intents/intent";
import { digestText } from "@/lib/plan/digest";
import { blockersOf, type Finding } from "@/lib/plan/finding";
import { writingSteps, type Draft, type Plan } from "@/lib/plan/plan";
import { assessRisk } from "@/lib/plan/risk";
import { giveWay } from "@/lib/runtime/give-way";
import { metrics } from "@/lib/runtime/metrics";
import { missingPermissions } from "@/lib/stacks/permissions";
import { planStackApply } from "@/lib/stacks/plan-apply";
import { planStackDelete } from "@/lib/stacks/plan-delete";
import { planInstall, planRuleApply, planRuleDelete } from "@/lib/stacks/plan-rules";
import type { StackPlanning } from "@/lib/stacks/planning";
import type { RecentDryRuns } from "@/lib/stacks/recent-dry-runs";
import type { Actor } from "@/lib/workflow/grants";
import { requireRole } from "@/lib/workflow/places";
import { applyPolicy } from "./apply-policy";
import type { Engine } from "./engine";
import { asRevert } from "./reverting";
import { judgeCluster } from "./same-cluster";

function draftOf(engine: Engine, planning: StackPlanning, intent: PinnedIntent): Promise<Draft> {
  switch (intent.type) {
    case "scale":
      return planScale(planning, intent);
    case "restart":
      return planRestart(planning, intent);
    case "delete-pod":
      return planDeletePod(planning, intent);
    case "cordon":
    case "uncordon":
      return planCordon(planning, intent);
    case "drain":
      return planDrain(planning, intent);
    case "rollback":
      return planRollback(planning, intent);
    case "run-now":
      return planRunNow(planning, intent);
    case "set-image":
      return planSetImage(planning, intent);
    case "set-resources":
      return planSetResources(planning, intent);
    case "set-config":
      return planSetConfig(planning, intent);
    case "suspend":
    case "resume":
      return planSuspend(planning, intent);
    case "edit":
      return planEdit(planning, intent);
    case "delete":
      return planDelete(planning, intent);
    case "stack-apply":
      return planStackApply(planning, intent);
    case "stack-delete":
      return planStackDelete(planning, intent);
    case "mutation-install":
      return planInstall(planning);
    case "mutation-rule-apply":
      return planRuleApply(planning, intent);
    case "mutation-rule-delete":
      return planRuleDelete(planning, intent);
    case "mutation-webhook":
      return planRegistration(engine, planning, intent.registered);
  }
}

/**
 * Binds to the cluster with that identity, or else to the one that the name leads to now. The grant is checked before
 * the cluster is looked up, so that a refusal does not tell which clusters exist.
 */
export async function startPlanning(
  engine: Engine,
  requester: Actor,
  intent: PinnedIntent,
  changeId?: string,
  identity?: string,
): Promise<StackPlanning & { cluster: { identity: string } }> {
  const authorise = ({ namespace }: { namespace?: string | undefined }): void =>
    requireRole(requester, "requester", { cluster: intent.cluster, namespace });
  authorise({ namespace: namespaceOf(intent) });
  const named = { ...engine.clusters.get(intent.cluster), changeId };
  const cluster = identity ? boundTo(named, identity) : await boundToPresent(named);
  return { cluster, config: engine.config(), reads: shareReads(cluster), authorise, store: engine.store, requester };
}

export function digestOf({ store }: Engine, cluster: string, plan: Pick<Plan, "steps" | "clusterIdentity">): string {
  return store.keys.sign("plan", digestText(cluster, plan));
}

const nothingToDo: Finding = {
  code: "no-change",
  severity: "info",
  message: "The cluster is already as requested, so nothing would be written.",
};

const unplanned = "A request that cannot be planned";

function unreadable(error: unknown): Draft {
  if (!lacksPermission(error)) throw error;
  return { title: unplanned, ...blocked("missing-permission", error.message) };
}

type Occasion = { changeId?: string; reviewed?: Plan; recentDryRuns?: RecentDryRuns };

/** Reads and dry runs only. A preview, a submission and the check before execution all plan through here. */
export async function planIntent(
  engine: Engine,
  requester: Actor,
  intent: PinnedIntent,
  { changeId, reviewed, recentDryRuns }: Occasion = {},
): Promise<Plan> {
  const stopTimer = metrics().plans.startTimer();
  const started = await startPlanning(engine, requester, intent, changeId, reviewed?.clusterIdentity);
  const planning = { ...started, reviewed: reviewed?.steps, recentDryRuns };
  const ofCluster = await judgeCluster(planning, intent);
  const clusterReplaced = ofCluster.some(({ code }) => code === "cluster-replaced");
  const asked =
    blockersOf(ofCluster).length > 0
      ? { title: unplanned, steps: [], findings: [] }
      : await draftOf(engine, { ...planning, clusterReplaced }, intent).catch(unreadable);
  const draft = intent.reverts ? await asRevert(engine.store, intent.reverts, asked) : asked;
  const [missing, impact] = await Promise.all([missingPermissions(planning, draft), assessImpact(planning, draft)]);
  const findings = [...ofCluster, ...draft.findings, ...missing, ...impact.findings];
  if (writingSteps(draft).length === 0 && blockersOf(findings).length === 0) findings.push(nothingToDo);
  const assessed = await applyPolicy(planning, intent, { ...draft, findings });
  const bound = { ...assessed, clusterIdentity: planning.cluster.identity };
  const digest = digestOf(engine, intent.cluster, bound);
  await giveWay();
  stopTimer();
  return { ...bound, ...assessRisk(bound), digest, graph: impact.graph };
}
