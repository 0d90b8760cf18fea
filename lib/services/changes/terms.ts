import { durationMs } from "@/lib/config/schema";
import type { Intent } from "@/lib/intents/intent";
import { blockersOf } from "@/lib/plan/finding";
import type { Plan } from "@/lib/plan/plan";
import type { Caller } from "@/lib/services/app";
import { Problem } from "@/lib/wire/problem";
import { planViewFor } from "./view";

/** The terms on which a plan goes to review. Nobody is asked to approve one that cannot work. */
export function termsOfReview(
  { actor, config }: Caller,
  intent: Intent,
  plan: Plan,
): { requiredApprovals: number; expiresAt: Date } {
  if (blockersOf(plan.findings).length > 0) {
    const { findings } = planViewFor(actor, intent.cluster, plan);
    throw new Problem("blocked", findings[0]?.message ?? "The plan has a blocker.", findings);
  }
  const { approvals, requestExpiry } = config().policy;
  return { requiredApprovals: approvals, expiresAt: new Date(Date.now() + durationMs(requestExpiry)) };
}
