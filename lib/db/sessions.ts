import { newId, newToken } from "@/lib/runtime/ids";
import type { Reader, Transaction } from "./store";

export type Session = { token: string; expiresAt: Date };

export async function insertSession({ client }: Transaction, userId: string, lastsMs: number): Promise<Session> {
  await client.session.deleteMany({ where: { userId, expiresAt: { lte: new Date() } } });
  const session = { token: newToken(), expiresAt: new Date(Date.now() + lastsMs) };
  await client.session.create({ data: { id: newId(), userId, ...session } });
  return session;
}

export async function userOfSession({ client }: Reader, id: string): Promise<string | undefined> {
  return (await client.session.findFirst({ where: { id, expiresAt: { gt: new Date() } } }))?.userId;
}

export async function deleteSession({ client }: Transaction, id: string): Promise<void> {
  await client.session.deleteMany({ where: { id } });
}
