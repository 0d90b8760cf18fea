import { newId } from "@/lib/runtime/ids";
import type { UserView } from "@/lib/wire/accounts";
import type { User } from "./generated/client";
import type { Reader, Transaction } from "./store";

function viewOf({ id, name, email, groups, disabled, isService, createdAt }: User): UserView {
  return { id, name, email, groups: JSON.parse(groups), disabled, isService, createdAt: createdAt.toISOString() };
}

export async function findUser(
  { client }: Reader,
  where: { id: string } | { email: string },
): Promise<UserView | undefined> {
  const row = await client.user.findUnique({ where });
  return row ? viewOf(row) : undefined;
}

export async function listUsers({ client }: Reader): Promise<UserView[]> {
  return (await client.user.findMany({ orderBy: { email: "asc" } })).map(viewOf);
}

export async function hasUsers({ client }: Reader): Promise<boolean> {
  return (await client.user.findFirst({ select: { id: true } })) !== null;
}

export type NewUser = { name: string; email: string; groups: string[]; passwordHash: string };

export async function insertUser(
  { client }: Transaction,
  { name, email, groups, passwordHash }: NewUser,
): Promise<UserView> {
  const id = newId();
  const account = { id: newId(), providerId: "credential", accountId: id, password: passwordHash };
  const data = { id, name, email, groups: JSON.stringify(groups), accounts: { create: account } };
  return viewOf(await client.user.create({ data }));
}

export async function saveUser({ client }: Transaction, { id, groups, disabled }: UserView): Promise<void> {
  await client.user.update({ where: { id }, data: { groups: JSON.stringify(groups), disabled } });
  if (disabled) await client.session.deleteMany({ where: { userId: id } });
}
