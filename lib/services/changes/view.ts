import { timelineOf } from "@/lib/db/audit-list";
import type { ChangeRecord } from "@/lib/db/changes";
import { readDocument } from "@/lib/db/documents";
import { readResults } from "@/lib/db/journal";
import type { Plan } from "@/lib/plan/plan";
import { viewPlan } from "@/lib/plan/view";
import type { Caller } from "@/lib/services/app";
import type { ChangeSummary, ChangeView, Permission } from "@/lib/wire/changes";
import type { PlanView } from "@/lib/wire/plans";
import { changeActions, type ChangeAction } from "@/lib/workflow/change";
import { hasRole, type Actor } from "@/lib/workflow/grants";
import { refusalOf } from "@/lib/workflow/rules";

export function planViewFor(viewer: Actor, cluster: string, plan: Plan): PlanView {
  return viewPlan(plan, ({ namespace }) => hasRole(viewer, "viewer", { cluster, namespace }));
}

export function summaryOf(change: ChangeRecord): ChangeSummary {
  const { id, number, type, title, cluster, status, risk, reason, requester, run } = change;
  return {
    ...{ id, number, type, title, cluster, status, risk, reason, requester, run },
    namespaces: change.places.flatMap(({ cluster: where, namespace }) => (where === cluster && namespace) || []),
    statusDetail: change.statusDetail ?? undefined,
    health: change.health ?? undefined,
    healthDetail: change.healthDetail ?? undefined,
    createdAt: change.createdAt.toISOString(),
    updatedAt: change.updatedAt.toISOString(),
    expiresAt: status === "pending" || status === "approved" ? change.expiresAt.toISOString() : undefined,
  };
}

function permissionsOf(change: ChangeRecord, actor: Actor): Record<ChangeAction, Permission> {
  const entries = changeActions.map((action): [ChangeAction, Permission] => {
    const refusal = refusalOf(action, change, actor, new Date());
    return [
      action,
      refusal ? { allowed: false, applies: refusal.code !== "wrong-state", why: refusal.message } : { allowed: true },
    ];
  });
  // There is an entry for every action.
  return Object.fromEntries(entries) as Record<ChangeAction, Permission>;
}

export async function viewOf({ store, actor }: Caller, change: ChangeRecord): Promise<ChangeView> {
  const view = (plan: Plan): PlanView => planViewFor(actor, change.cluster, plan);
  const stale = change.status === "stale" ? await readDocument(store, change, "staleness") : undefined;
  return {
    ...summaryOf(change),
    intent: await readDocument(store, change, "intent-view"),
    plan: view(await readDocument(store, change, "plan")),
    approvals: change.approvals.map(({ approver, digest, at }) => ({ approver, digest, at: at.toISOString() })),
    requiredApprovals: change.requiredApprovals,
    results: await readResults(store, change),
    stale: stale && { differences: stale.differences, plan: stale.plan && view(stale.plan) },
    timeline: await timelineOf(store, change.id),
    actions: permissionsOf(change, actor),
  };
}
