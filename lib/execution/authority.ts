import { loadActor } from "@/lib/auth/actor";
import type { ChangeRecord } from "@/lib/db/changes";
import type { Reader } from "@/lib/db/store";
import { findUser } from "@/lib/db/users";
import type { PinnedIntent } from "@/lib/intents/intent";
import type { Plan } from "@/lib/plan/plan";
import { needsAdmin } from "@/lib/plan/risk";
import { breakGlassRefusal } from "@/lib/workflow/break-glass";
import { hasRoleIn, type Actor } from "@/lib/workflow/grants";
import { placesOf } from "@/lib/workflow/places";
import { approverRefusal } from "@/lib/workflow/rules";
import { describeRequirement, isApproved, outstanding, standingOf, termsOf } from "@/lib/workflow/terms";
import type { Engine } from "./engine";
import { digestOf } from "./plan-intent";

async function whyNotCleared({ store, config }: Engine, change: ChangeRecord, plan: Plan): Promise<string | undefined> {
  const { terms, cluster } = change;
  const people = await Promise.all(change.approvers.map(({ id }) => loadActor(store, config(), id)));
  const approvers = people.flatMap((person) =>
    person && !approverRefusal(change, person) ? standingOf(person, cluster) : [],
  );
  if (terms.glassBrokenBy !== undefined) {
    const breaker = await loadActor(store, config(), terms.glassBrokenBy);
    const allowed = breaker && !breakGlassRefusal(config().policy, { ...change, approvers }, breaker);
    return allowed ? undefined : "Whoever broke the glass may no longer do so.";
  }
  if (terms.automatic)
    return termsOf(config().policy, change, plan).automatic
      ? undefined
      : "The policy no longer approves it automatically.";
  if (isApproved({ ...change, approvers })) return undefined;
  const other = change.needsAdmin ? "an admin's approval" : "an approval";
  const lacking = outstanding(terms, approvers).map(describeRequirement).join(" and ") || other;
  return `Counting only people who may approve it now, it lacks ${lacking}.`;
}

/** A request made for someone ends with their account, as their own requests do. */
export async function whyNotActedFor(reader: Reader, { onBehalfOf }: ChangeRecord): Promise<string | undefined> {
  if (!onBehalfOf || (await findUser(reader, { id: onBehalfOf.id }))?.disabled === false) return undefined;
  return `It was requested on behalf of ${onBehalfOf.name}, who is disabled.`;
}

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
  const sealed = {
    ...change,
    ...{ cluster: intent.cluster, type: intent.type, risk: plan.risk },
    places: placesOf(intent, plan),
    needsAdmin: needsAdmin(plan),
    authors: intent.pinned?.authors ?? [],
  };
  const requester = await loadActor(engine.store, engine.config(), change.requesterId);
  if (!requester || !hasRoleIn(requester, "requester", sealed.places)) {
    return { why: `${change.requester.name} may no longer request this change.` };
  }
  const why = (await whyNotActedFor(engine.store, change)) ?? (await whyNotCleared(engine, sealed, plan));
  return why ? { why } : { requester };
}
