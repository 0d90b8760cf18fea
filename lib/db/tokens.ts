import type { TokenView } from "@/lib/wire/accounts";
import type { Reader, Transaction } from "./store";

export async function listTokens({ client }: Reader, userId: string): Promise<TokenView[]> {
  const rows = await client.apikey.findMany({ where: { referenceId: userId }, orderBy: { createdAt: "desc" } });
  return rows.map(({ id, name, start, createdAt, expiresAt, lastRequest }) => ({
    id,
    name: name ?? "",
    start: start ?? "",
    createdAt: createdAt.toISOString(),
    expiresAt: expiresAt?.toISOString() ?? null,
    lastUsedAt: lastRequest?.toISOString() ?? null,
  }));
}

export async function deleteToken({ client }: Transaction, id: string): Promise<void> {
  await client.apikey.delete({ where: { id } });
}
