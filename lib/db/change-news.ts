import type { ChangeEventType, ChangeNews } from "@/lib/wire/notifications";
import { seenIn } from "@/lib/workflow/change";
import { personOf } from "@/lib/workflow/person";
import { namespacesOf } from "@/lib/workflow/places";
import type { AuditEvent } from "./audit";
import type { ChangeRecord } from "./changes";
import { dropUnrouted, enqueue } from "./outbox";
import type { Reader, Transaction } from "./store";

function newsOf(change: ChangeRecord, riskReasons?: string[]): ChangeNews["change"] {
  const { id, number, runNumber: revision, title, cluster, status, risk, reason, requester } = change;
  const namespaces = namespacesOf(change);
  const health = change.health ?? undefined;
  const people = { requester, onBehalfOf: change.onBehalfOf ?? undefined, amendedBy: change.amendments.at(-1)?.by };
  return { id, number, revision, title, cluster, namespaces, status, health, risk, riskReasons, reason, ...people };
}

/** For what is said of a change only once, however often it comes to be so: a bad health, or why its run is held. */
export async function wasTold({ client }: Reader, changeId: string, news: string): Promise<boolean> {
  return (await client.toldNews.count({ where: { changeId, news } })) > 0;
}

/** False if it had been told before. */
export async function markTold(tx: Transaction, changeId: string, news: string): Promise<boolean> {
  if (await wasTold(tx, changeId, news)) return false;
  await tx.client.toldNews.create({ data: { changeId, news } });
  return true;
}

async function typeOf(
  tx: Transaction,
  before: ChangeRecord,
  after: ChangeRecord,
  { action }: AuditEvent,
): Promise<ChangeEventType | undefined> {
  const { status, health } = after;
  if (action === "change.glass-broken") return "change.break_glass";
  if (action === "change.reopened") return "change.needs_review";
  if (status !== before.status) return status === "pending" || status === "running" ? undefined : `change.${status}`;
  // A Pod in a crash loop takes a rollout in and out of `degraded`.
  const isAiling = health !== before.health && (health === "degraded" || health === "reverted");
  return isAiling && (await markTold(tx, after.id, health)) ? "change.degraded" : undefined;
}

export async function tellOfPlan(
  tx: Transaction,
  change: ChangeRecord,
  actor: AuditEvent["actor"],
  riskReasons: string[],
  detail?: string,
): Promise<void> {
  if (change.terms.automatic) return;
  const news = { change: newsOf(change, riskReasons), actor: actor && personOf(actor), detail };
  await enqueue(tx, { type: "change.needs_review", places: seenIn(change), news });
}

export async function tellOfTransition(
  tx: Transaction,
  before: ChangeRecord,
  after: ChangeRecord,
  event: AuditEvent,
): Promise<void> {
  const type = await typeOf(tx, before, after, event);
  if (!type) return;
  // A change that is submitted with break-glass is pending for part of one transaction.
  if (type === "change.break_glass") await dropUnrouted(tx, after.id, "change.needs_review");
  // The summary of a stale change is a diff, and a value outside a Secret can be a password too.
  const detail = type === "change.stale" ? undefined : (event.details?.comment ?? event.details?.summary);
  await enqueue(tx, {
    type,
    places: seenIn(after),
    news: { change: newsOf(after), actor: event.actor && personOf(event.actor), detail },
  });
}
