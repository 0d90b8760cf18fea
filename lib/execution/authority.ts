import { loadActor } from "@/lib/auth/actor";
import type { ChangeRecord } from "@/lib/db/changes";
import type { PinnedIntent } from "@/lib/intents/intent";
import type { Plan } from "@/lib/plan/plan";
import { needsAdmin } from "@/lib/plan/risk";
import { hasRoleIn, type Actor } from "@/lib/workflow/grants";
import { placesOf } from "@/lib/workflow/places";
import { approverRefusal } from "@/lib/workflow/rules";
import type { Engine } from "./engine";
import { digestOf } from "./plan-intent";

/**
 * Asks again, with today's grants, whether this plan may be written. It goes by the sealed plan, not by the columns
 * beside it. Answers with the requester, or with the reason why not.
 */
export async function checkAuthority(
  engine: Engine,
  change: ChangeRecord,
  intent: PinnedIntent,
  plan: Plan,
): Promise<{ requester: Actor } | { why: string }> {
  if (digestOf(engine, intent.cluster, plan) !== change.digest) {
    return { why: "The stored plan is not the one that was approved." };
  }
  const state = {
    ...change,
    cluster: intent.cluster,
    places: placesOf(intent, plan),
    needsAdmin: needsAdmin(plan),
    authors: intent.pinned?.authors ?? [],
  };
  const [requester, ...approvers] = await Promise.all(
    [change.requesterId, ...change.approverIds].map((id) => loadActor(engine.store, engine.config(), id)),
  );
  if (!requester || !hasRoleIn(requester, "requester", state.places)) {
    return { why: `${change.requester.name} may no longer request this change.` };
  }
  const valid = approvers.filter((approver) => approver && approverRefusal(state, approver) === undefined).length;
  const needed = Math.max(change.requiredApprovals, 1);
  if (valid < needed) return { why: `It has ${valid} of ${needed} approvals from people who may approve it now.` };
  return { requester };
}
