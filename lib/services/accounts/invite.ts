import { z } from "zod";
import { appendAudit } from "@/lib/db/audit";
import { deleteInvitation, saveInvitation } from "@/lib/db/invitations";
import { transaction } from "@/lib/db/store";
import { findUser } from "@/lib/db/users";
import { newToken } from "@/lib/runtime/ids";
import type { Caller } from "@/lib/services/app";
import { idSchema, invitationInput } from "@/lib/wire/account-inputs";
import { parseInput, Problem } from "@/lib/wire/problem";
import { requireOperator } from "./operator";

const invitationLastsMs = 7 * 86_400_000;

/** People choose their own password through a link that works once, so no admin ever knows it. */
export async function inviteUser({ store, settings, actor }: Caller, input: unknown): Promise<{ url: string }> {
  requireOperator(actor);
  const { email, groups } = parseInput(invitationInput, input);
  const token = newToken();
  await transaction(store, async (tx) => {
    if (await findUser(tx, { email })) throw new Problem("already-exists", `${email} already has an account.`);
    await saveInvitation(tx, token, { email, groups, expiresAt: new Date(Date.now() + invitationLastsMs) });
    const summary = `${email}, in the groups: ${groups.join(", ") || "none"}`;
    await appendAudit(tx, { action: "user.invited", actor, details: { summary, email, groups } });
  });
  return { url: `${settings.url}/join/${token}` };
}

export async function revokeInvitation({ store, actor }: Caller, input: unknown): Promise<null> {
  requireOperator(actor);
  const { id } = parseInput(z.strictObject({ id: idSchema }), input);
  await transaction(store, async (tx) => {
    const invitation = await deleteInvitation(tx, id);
    if (!invitation) throw new Problem("not-found", "That invitation has already been used or revoked.");
    await appendAudit(tx, { action: "user.uninvited", actor, details: { summary: invitation.email ?? "" } });
  });
  return null;
}
