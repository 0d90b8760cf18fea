import { z } from "zod";
import { verifyChain } from "@/lib/db/audit";
import { listAudit } from "@/lib/db/audit-list";
import type { Caller } from "@/lib/services/app";
import { pageInput } from "@/lib/services/paging";
import { idSchema } from "@/lib/wire/account-inputs";
import { auditActions, type AuditEntryView, type ChainState } from "@/lib/wire/audit";
import type { Page } from "@/lib/wire/changes";
import { parseInput, Problem } from "@/lib/wire/problem";

const time = z.iso
  .datetime({ offset: true, error: "That is not an RFC 3339 time." })
  .transform((text) => new Date(text));

export const auditInput = pageInput.extend({
  change: idSchema.optional(),
  action: z.enum(Object.keys(auditActions)).optional(),
  actor: z
    .string()
    .trim()
    .toLowerCase()
    .max(254)
    .regex(/^\P{Cc}*$/u)
    .optional(),
  from: time.optional(),
  to: time.optional(),
});

export async function listAuditEntries({ store, actor }: Caller, input: unknown): Promise<Page<AuditEntryView>> {
  return listAudit(store, actor, parseInput(auditInput, input));
}

/** Every matching entry, as JSON Lines. The filter is parsed at once, so that a bad one is an error and not a download. */
export function exportAuditEntries({ store, actor }: Caller, input: unknown): AsyncIterable<string> {
  const filter = { ...parseInput(auditInput, input), limit: 500 };
  return (async function* () {
    for (let cursor = filter.cursor; ;) {
      const { items, next } = await listAudit(store, actor, { ...filter, cursor });
      yield items.map((entry) => `${JSON.stringify(entry)}\n`).join("");
      if (next === null) return;
      cursor = Number(next);
    }
  })();
}

export async function auditChain({ store, actor }: Caller): Promise<ChainState> {
  if (actor.grants.length === 0) throw new Problem("forbidden", "You have no grant. Ask an admin for one.");
  return verifyChain(store);
}
