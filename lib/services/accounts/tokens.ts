import { z } from "zod";
import { appendAudit } from "@/lib/db/audit";
import { transaction } from "@/lib/db/store";
import { deleteToken, listTokens } from "@/lib/db/tokens";
import type { Caller } from "@/lib/services/app";
import { idSchema, tokenInput } from "@/lib/wire/account-inputs";
import type { TokenView } from "@/lib/wire/accounts";
import { parseInput, Problem } from "@/lib/wire/problem";

export async function listOwnTokens({ store, actor }: Caller): Promise<{ items: TokenView[] }> {
  return { items: await listTokens(store, actor.id) };
}

export async function createToken({ store, auth, actor }: Caller, input: unknown): Promise<{ token: string }> {
  const { name, days } = parseInput(tokenInput, input);
  // Only its hash is stored. If the audit entry fails to commit, nobody ever learns the token.
  const token = await auth.createToken(actor.id, name, days);
  await transaction(store, (tx) =>
    appendAudit(tx, { action: "token.created", actor, details: { summary: name, days } }),
  );
  return { token };
}

export async function revokeToken({ store, actor }: Caller, input: unknown): Promise<null> {
  const { id } = parseInput(z.strictObject({ id: idSchema }), input);
  await transaction(store, async (tx) => {
    const token = (await listTokens(tx, actor.id)).find((own) => own.id === id);
    if (!token) throw new Problem("not-found", "You have no such token.");
    await deleteToken(tx, id);
    await appendAudit(tx, { action: "token.revoked", actor, details: { summary: token.name } });
  });
  return null;
}
