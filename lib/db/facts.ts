import type { Reader, Transaction } from "./store";

export async function readFact({ client, keys }: Reader, name: string): Promise<string | undefined> {
  const row = await client.fact.findUnique({ where: { name } });
  return row ? keys.open(name, row.value) : undefined;
}

export async function saveFact({ client, keys }: Transaction, name: string, text: string): Promise<void> {
  const value = keys.seal(name, text);
  await client.fact.upsert({ where: { name }, create: { name, value }, update: { value } });
}
