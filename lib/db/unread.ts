// Who has comments to read on which change. A row is there from a comment until its reader opens the change.
import type { Unread } from "@/lib/wire/changes";
import type { Reader, Transaction } from "./store";

type Comment = { changeId: string; seq: number };

/** A mention stays one until it is read, whatever is said after it. */
export async function markUnread(
  { client }: Transaction,
  { changeId, seq }: Comment,
  userId: string,
  mentioned: boolean,
): Promise<void> {
  await client.unreadComments.upsert({
    where: { userId_changeId: { userId, changeId } },
    create: { userId, changeId, seq, mentioned },
    update: { seq, mentioned: mentioned || undefined },
  });
}

/** A comment after `seq` keeps it unread: the reader has not been shown that one. */
export async function clearUnread({ client }: Transaction, { changeId, seq }: Comment, userId: string): Promise<void> {
  await client.unreadComments.deleteMany({ where: { userId, changeId, seq: { lte: seq } } });
}

/** By the change's id. */
export async function unreadAmong({ client }: Reader, userId: string, ids: string[]): Promise<Map<string, Unread>> {
  const rows = await client.unreadComments.findMany({ where: { userId, changeId: { in: ids } } });
  return new Map(rows.map(({ changeId, mentioned }) => [changeId, mentioned ? "mention" : "comment"]));
}
