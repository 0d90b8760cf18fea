import { newId } from "@/lib/runtime/ids";
import type { Invitation as Row } from "./generated/client";
import type { Reader, Transaction } from "./store";

/** `email` is null on the link that creates the first admin. */
export type Invitation = { id: string; email: string | null; groups: string[]; expiresAt: Date };

function invitationOf({ id, email, groups, expiresAt }: Row): Invitation {
  return { id, email, groups: JSON.parse(groups), expiresAt };
}

/** Replaces any earlier invitation for the same address. Only the token's hash is kept. */
export async function saveInvitation(
  { client, keys }: Transaction,
  token: string,
  { email, groups, expiresAt }: Omit<Invitation, "id">,
): Promise<void> {
  await client.invitation.deleteMany({ where: { email } });
  const tokenHash = keys.sign("invitation", token);
  await client.invitation.create({
    data: { id: newId(), tokenHash, email, groups: JSON.stringify(groups), expiresAt },
  });
}

export async function findInvitation({ client, keys }: Reader, token: string): Promise<Invitation | undefined> {
  const where = { tokenHash: keys.sign("invitation", token), expiresAt: { gt: new Date() } };
  const row = await client.invitation.findFirst({ where });
  return row ? invitationOf(row) : undefined;
}

export async function listInvitations({ client }: Reader): Promise<Invitation[]> {
  const where = { expiresAt: { gt: new Date() } };
  return (await client.invitation.findMany({ where, orderBy: { email: "asc" } })).map(invitationOf);
}

export async function deleteInvitation({ client }: Transaction, id: string): Promise<Invitation | undefined> {
  const row = await client.invitation.findUnique({ where: { id } });
  return row ? invitationOf(await client.invitation.delete({ where: { id } })) : undefined;
}
