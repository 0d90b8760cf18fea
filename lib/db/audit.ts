import { canonicalJson } from "@/lib/kube/json";
import type { Keys } from "@/lib/runtime/keys";
import type { AuditDetails, ChainState } from "@/lib/wire/audit";
import type { AuditAction } from "@/lib/wire/audit-actions";
import type { Person } from "@/lib/workflow/person";
import type { AuditEntry } from "./generated/client";
import type { Reader, Transaction } from "./store";
import { storable } from "./database";

export type AuditEvent = { action: AuditAction; actor: Person | null; changeId?: string; details?: AuditDetails };

const verifyBatch = 1000;

function hashOf(keys: Keys, previous: string | null, entry: Omit<AuditEntry, "hash">): string {
  const { seq, at, action, actorId, actorName, actorEmail, changeId, details } = entry;
  const hashed = [previous, seq, at.toISOString(), action, actorId, actorName, actorEmail, changeId, details];
  return keys.sign("audit", JSON.stringify(hashed));
}

/** Takes a transaction, so that an entry commits with the change that it records or not at all. Gives its `seq`. */
export async function appendAudit(tx: Transaction, { action, actor, changeId, details }: AuditEvent): Promise<number> {
  const head = await tx.client.auditEntry.findFirst({ orderBy: { seq: "desc" }, select: { seq: true, hash: true } });
  const entry = {
    seq: (head?.seq ?? 0) + 1,
    at: new Date(),
    action,
    actorId: actor?.id ?? null,
    actorName: actor && storable(actor.name),
    actorEmail: actor && storable(actor.email),
    changeId: changeId ?? null,
    details: canonicalJson(details ?? {}),
  };
  const data = { ...entry, hash: hashOf(tx.keys, head?.hash ?? null, entry) };
  await tx.client.auditEntry.create({ data, select: { seq: true } });
  // A chain cannot show that its end was cut off. A hash kept in the log can.
  tx.afterCommit(({ log }) => log.info({ audit: data }, "audit"));
  return entry.seq;
}

/** `knownHash` is that of any entry, kept elsewhere. The chain must still hold it. */
export async function verifyChain({ client, keys }: Reader, knownHash?: string): Promise<ChainState> {
  let head: string | null = null;
  let entries = 0;
  let found = knownHash === undefined;
  for (let batch: AuditEntry[] | undefined; batch === undefined || batch.length === verifyBatch;) {
    const where: { seq?: { gt: number } } = batch ? { seq: { gt: entries } } : {};
    batch = await client.auditEntry.findMany({ where, orderBy: { seq: "asc" }, take: verifyBatch });
    for (const entry of batch) {
      entries += 1;
      if (entry.seq !== entries) return { intact: false, brokenAt: entries, why: `Entry ${entries} is missing.` };
      if (entry.hash !== hashOf(keys, head, entry)) {
        return { intact: false, brokenAt: entries, why: `Entry ${entries} does not match its hash.` };
      }
      head = entry.hash;
      found ||= head === knownHash;
    }
  }
  if (found) return { intact: true, entries, head };
  return { intact: false, brokenAt: entries + 1, why: `No entry has the hash ${knownHash}: the end was cut off.` };
}
