import { z } from "zod";
import { actorOf } from "@/lib/auth/actor";
import type { ChangeRecord } from "@/lib/db/changes";
import { transaction, type Reader } from "@/lib/db/store";
import { clearUnread } from "@/lib/db/unread";
import { listUsersNamedBy } from "@/lib/db/users";
import { parseInput } from "@/lib/plan/problem";
import type { Caller } from "@/lib/services/app";
import type { AuditDetails } from "@/lib/wire/audit";
import type { ChangeProgress } from "@/lib/wire/changes";
import { requestersOf, seenIn } from "@/lib/workflow/change";
import { hasRoleIn, type Actor } from "@/lib/workflow/grants";
import { handlesIn, resolveMentions } from "@/lib/workflow/mentions";
import { personOf, type Person } from "@/lib/workflow/person";
import { changeInput, getProgress, loadNamedChange, loadVisibleChange } from "./read";

/** The people who may see the change. A mention of anyone else is like one of an address with no account. */
async function audienceOf(reader: Reader, { config }: Caller, change: ChangeRecord): Promise<Actor[]> {
  const inForce = config();
  return (await listUsersNamedBy(reader, inForce.grants))
    .filter(({ disabled, isService }) => !disabled && !isService)
    .map((user) => actorOf(user, inForce))
    .filter((person) => hasRoleIn(person, "viewer", seenIn(change)));
}

/** A comment as its audit entry has it, whether it stands alone or comes with a decision. */
export async function commentDetails(
  reader: Reader,
  caller: Caller,
  change: ChangeRecord,
  comment: string | undefined,
): Promise<Pick<AuditDetails, "comment" | "mentions">> {
  if (!comment) return {};
  const handles = handlesIn(comment);
  const mentions = handles.length > 0 ? resolveMentions(handles, await audienceOf(reader, caller, change)) : [];
  return { comment, mentions: mentions.length > 0 ? mentions : undefined };
}

/** Whom to suggest for a mention. Who merely may see the change is not listed: that would be a directory of accounts. */
export async function listPeople(caller: Caller, input: unknown): Promise<{ items: Person[] }> {
  const change = await loadNamedChange(caller, input);
  const requesters = requestersOf(change);
  const audience = await audienceOf(caller.store, caller, change);
  const involved = audience.filter((one) => requesters.includes(one.id) || hasRoleIn(one, "approver", change.places));
  return { items: involved.map(personOf) };
}

export const readInput = changeInput.extend({
  seq: z.int32("Give as seq that of the last timeline entry that was read.").min(1, "Entries are numbered from 1."),
});

export async function markRead(caller: Caller, input: unknown): Promise<ChangeProgress> {
  const { store, actor } = caller;
  const { id, seq } = parseInput(readInput, input);
  await loadVisibleChange(store, actor, id);
  await transaction(store, (tx) => clearUnread(tx, { changeId: id, seq }, actor.id));
  return getProgress(caller, { id });
}
