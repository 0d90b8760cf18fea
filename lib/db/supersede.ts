// A newer proposal takes the place of those that still wait: the tracker's for a ref, or a requester's who asks for it.
import { isStackLock, stackLock, type StackId } from "@/lib/intents/stack";
import type { ChangeLink } from "@/lib/wire/reverts";
import type { Person } from "@/lib/workflow/person";
import { passesPolicy } from "@/lib/workflow/terms";
import { appendAudit } from "./audit";
import { saveTransition } from "./change-transitions";
import { findChanges, type ChangeRecord } from "./changes";
import type { Reader, Transaction } from "./store";

/** An approved change that a freeze holds would run first, and make the newer one stale. Broken glass and a way back have their way. */
export function canBeSuperseded({ status, terms }: ChangeRecord): boolean {
  return status === "pending" || (status === "approved" && !passesPolicy(terms));
}

/** The requester's waiting changes that are about some of these stacks, and about no other. Oldest first. */
export async function proposalsWithin(reader: Reader, requesterId: string, stacks: StackId[]): Promise<ChangeRecord[]> {
  const targets = { some: { key: { in: stacks.map(stackLock) } } };
  // What someone else has amended is their work.
  const OR = [{ requesterId, amenderId: null }, { amenderId: requesterId }];
  const where = { OR, status: { in: ["pending", "approved"] }, targets };
  const within: ChangeRecord[] = [];
  for (const change of await findChanges(reader, { where, orderBy: { number: "asc" } })) {
    const keys = await reader.client.changeTarget.findMany({ where: { changeId: change.id } });
    const isAmong = ({ cluster, key }: { cluster: string; key: string }): boolean =>
      stacks.some((stack) => stack.cluster === cluster && stackLock(stack) === key);
    if (canBeSuperseded(change) && keys.filter(({ key }) => isStackLock(key)).every(isAmong)) within.push(change);
  }
  return within;
}

/** `by` is absent where nothing is left to propose, as when a ref has gone back to what the cluster has. */
type Succession = { by?: ChangeLink; actor: Person | null; summary: string };

/** Withdraws the changes, and links each to its successor. They have to be read in the same transaction. */
export async function supersede(
  tx: Transaction,
  changes: ChangeRecord[],
  { by, actor, summary }: Succession,
): Promise<void> {
  for (const change of changes) {
    const update = { status: "withdrawn", statusDetail: summary, supersededById: by?.id } as const;
    const details = { summary, otherId: by?.id, otherNumber: by?.number };
    await saveTransition(tx, change, update, { action: "change.superseded", actor, details });
    if (!by) continue;
    await appendAudit(tx, {
      action: "change.supersedes",
      actor,
      changeId: by.id,
      details: {
        summary: `#${by.number} supersedes #${change.number}.`,
        otherId: change.id,
        otherNumber: change.number,
      },
    });
  }
}
