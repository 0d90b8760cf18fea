import { hashPassword } from "better-auth/crypto";
import { operatorGroup } from "@/lib/config/schema";
import { appendAudit } from "@/lib/db/audit";
import { readFact, saveFact } from "@/lib/db/facts";
import { deleteInvitation, findInvitation, saveInvitation, type Invitation } from "@/lib/db/invitations";
import { transaction, type Reader, type Transaction } from "@/lib/db/store";
import { findUser, hasUsers, insertUser, type NewUser } from "@/lib/db/users";
import { newToken } from "@/lib/runtime/ids";
import type { App } from "@/lib/services/app";
import { joinInput } from "@/lib/wire/account-inputs";
import type { UserView } from "@/lib/wire/accounts";
import { parseInput, Problem } from "@/lib/wire/problem";

const firstLinkLastsMs = 86_400_000;

/** A new token replaces that of any earlier start. Replicas share one, or only the last to start would print it. */
async function firstAdminToken(tx: Transaction): Promise<string> {
  if (tx.database.provider === "sqlite") return newToken();
  const earlier = await readFact(tx, "first admin");
  const token = earlier !== undefined && (await findInvitation(tx, earlier)) ? earlier : newToken();
  await saveFact(tx, "first admin", token);
  return token;
}

/** On an empty database: a link that creates the first admin. */
export function offerFirstAdmin({ store, settings }: App): Promise<string | undefined> {
  return transaction(store, async (tx) => {
    if (await hasUsers(tx)) return undefined;
    const token = await firstAdminToken(tx);
    await saveInvitation(tx, token, {
      email: null,
      groups: [operatorGroup],
      expiresAt: new Date(Date.now() + firstLinkLastsMs),
    });
    return `${settings.url}/join/${token}`;
  });
}

export async function openInvitation(reader: Reader, token: string): Promise<Invitation | undefined> {
  const invitation = await findInvitation(reader, token);
  return invitation?.email === null && (await hasUsers(reader)) ? undefined : invitation;
}

async function requireInvitation(reader: Reader, token: string): Promise<Invitation> {
  const invitation = await openInvitation(reader, token);
  if (!invitation)
    throw new Problem("not-found", "This link has been used or has expired. Ask an admin for a new one.");
  return invitation;
}

export async function createUser(tx: Transaction, details: NewUser): Promise<UserView> {
  const { email, groups } = details;
  if (await findUser(tx, { email })) throw new Problem("already-exists", `${email} already has an account.`);
  const user = await insertUser(tx, details);
  await appendAudit(tx, { action: "user.created", actor: user, details: { summary: email, groups } });
  return user;
}

/** Creates the account that a link stands for. Answers with the cookies of its first sign-in. */
export async function join({ store, auth }: App, input: unknown): Promise<string[]> {
  const { token, name, password, email: typed } = parseInput(joinInput, input);
  // Checked before the password is hashed, which is slow on purpose, and again in the transaction that uses it up.
  const email = (await requireInvitation(store, token)).email ?? typed;
  if (email === undefined) throw new Problem("invalid-input", "The first admin needs an email address.");
  const passwordHash = await hashPassword(password);
  await transaction(store, async (tx) => {
    const { id, groups } = await requireInvitation(tx, token);
    await deleteInvitation(tx, id);
    await createUser(tx, { name, email, groups, passwordHash });
  });
  return auth.signIn(email, password);
}
