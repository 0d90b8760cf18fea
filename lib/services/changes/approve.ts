import { signInOf } from "@/lib/auth/actor";
import { addApproval, saveTransition } from "@/lib/db/change-transitions";
import type { ChangeRecord } from "@/lib/db/changes";
import type { Reader, Transaction } from "@/lib/db/store";
import { listUsersAmong } from "@/lib/db/users";
import type { ChangeToday } from "@/lib/execution/as-of-today";
import { digestSchema, proseSchema, requiredProseSchema } from "@/lib/intents/submission";
import { parseInput } from "@/lib/plan/problem";
import type { Caller } from "@/lib/services/app";
import type { ChangeView } from "@/lib/wire/changes";
import { breakGlassRefusal, unreviewedBreakers } from "@/lib/workflow/break-glass";
import { lastRequest } from "@/lib/workflow/change";
import type { Actor } from "@/lib/workflow/grants";
import { namePolicyFindings } from "@/lib/workflow/outlook";
import { personOf, type Tie } from "@/lib/workflow/person";
import { approve, cleared, requireDigest, standingOf } from "@/lib/workflow/terms";
import { tiesOf } from "@/lib/workflow/ties";
import { commentDetails } from "./comments";
import { actOn } from "./control";
import { changeInput } from "./read";

/** Why the actor could be another party to the change. Where the change has no party's sign-in, their account tells. */
async function findTies(reader: Reader, change: ChangeRecord, actor: Actor): Promise<Tie[]> {
  const { requesterId, signIn, onBehalfOf, authors, breakGlass } = change;
  const ids = [
    ...(signIn ? [] : [requesterId]),
    ...(onBehalfOf ? [onBehalfOf.id] : []),
    ...change.amendments.flatMap((amendment) => amendment.onBehalfOf?.id ?? []),
    ...(breakGlass?.earlier ?? []),
  ];
  const users = await listUsersAmong(reader, { ids, emails: authors });
  const accounts = users.map((user) => ({ ...personOf(user), signIn: signInOf(user) }));
  return tiesOf({ ...change, accounts }, actor, new Date());
}

export const approveInput = changeInput.extend({
  digest: digestSchema,
  comment: proseSchema("The comment").optional(),
});

export async function approveChange(caller: Caller, input: unknown): Promise<ChangeView> {
  const { actor } = caller;
  const { id, digest, comment } = parseInput(approveInput, input);
  return actOn(caller, id, "approve", async (tx, change) => {
    const { terms } = change;
    const approver = standingOf(actor, change);
    const next = approve(change, { approver, digest, now: new Date() });
    // The stored plan has the findings of its own day, so what the approver was shown beyond them goes on record.
    const warnings = change.reassessed?.findings.filter(({ code }) => code === "guardrail") ?? [];
    const ties = await findTies(tx, change, actor);
    await addApproval(tx, change, approver, actor.signIn);
    const details = {
      digest,
      summary: warnings.length > 0 ? `The policy warned of it with ${namePolicyFindings(warnings)}.` : undefined,
      ...(await commentDetails(tx, caller, change, comment)),
      rules: terms.requirements.map(({ rule }) => rule),
      signIn: actor.signIn,
      ties,
    };
    const update = { ...next, terms, ties: [...change.ties, ...ties] };
    return saveTransition(tx, change, update, { action: "change.approved", actor, details });
  });
}

/** Makes the change due at once. It stays in the approvers' inbox until one of them has reviewed it. */
export async function runWithoutWaiting(
  tx: Transaction,
  { actor, config }: Caller,
  change: ChangeToday,
  reason: string,
): Promise<ChangeRecord> {
  const refusal = breakGlassRefusal(config().policy, change, actor);
  if (refusal) throw refusal;
  const now = new Date();
  const terms = { ...change.terms, glassBrokenBy: actor.id };
  const earlier = unreviewedBreakers(change);
  const breakGlass = { by: personOf(actor), reason, at: now.toISOString(), signIn: actor.signIn, earlier };
  // A requester who breaks the glass does not pass for a second person.
  const ties = actor.id === lastRequest(change).by.id ? undefined : await findTies(tx, change, actor);
  // The stored plan does not have what the policy has come to block since.
  const passed = change.reassessed?.findings.filter(({ byPolicy }) => byPolicy) ?? [];
  const summary = passed.length > 0 ? `It passes ${namePolicyFindings(passed)}.` : undefined;
  const update = {
    ...cleared({ run: "auto", terms }, now),
    terms,
    breakGlass,
    awaitsReview: true,
    statusDetail: null,
    ties: [...change.ties, ...(ties ?? [])],
  };
  return saveTransition(tx, change, update, {
    action: "change.glass-broken",
    actor,
    details: { summary, comment: reason, digest: change.digest, signIn: actor.signIn, ties },
  });
}

export const reviewInput = changeInput.extend({ comment: proseSchema("The comment").optional() });
export const breakInput = changeInput.extend({
  digest: digestSchema,
  reason: requiredProseSchema("The reason for breaking the glass"),
});

export async function breakGlass(caller: Caller, input: unknown): Promise<ChangeView> {
  const { id, digest, reason } = parseInput(breakInput, input);
  return actOn(caller, id, "break-glass", (tx, change) => {
    requireDigest(change, digest);
    return runWithoutWaiting(tx, caller, change, reason);
  });
}

export async function reviewBreakGlass(caller: Caller, input: unknown): Promise<ChangeView> {
  const { id, comment } = parseInput(reviewInput, input);
  const { actor } = caller;
  return actOn(caller, id, "review", async (tx, change) => {
    const ties = await findTies(tx, change, actor);
    const details = { ...(await commentDetails(tx, caller, change, comment)), signIn: actor.signIn, ties };
    const update = { awaitsReview: false, ties: [...change.ties, ...ties] };
    return saveTransition(tx, change, update, { action: "change.glass-reviewed", actor, details });
  });
}
