/**
 * Tells a list which changes to read, so that it never goes through the whole history.
 *
 * A list has several conditions: words, a status, a namespace, the viewer's grants. Each has an index, and the one to
 * follow is that of the rarest condition. SQLite has no statistics by which to tell, and PostgreSQL has none for a
 * grant. So each index is asked for its newest changes, and the one whose answer reaches furthest back is taken.
 *
 * An index may name a change that does not match, and never leaves out one that does. The list has the last word.
 */
import { grantsWith, type Actor, type Grant, type Role } from "@/lib/workflow/grants";
import { Prisma, type Change } from "./generated/client";
import type { Reader } from "./store";

/** Queries for a column `number`. Every change that meets one condition is found by one of them. */
export type Index = Prisma.Sql[];

// Each number becomes a parameter of the list's query, and Prisma gives SQLite at most 999.
const batchSize = 200;
// SQLite joins at most 500 queries by UNION.
const mostPatterns = 200;

/** The changes that have any of these values. Each column needs an index that ends in the number. */
export function byColumns(values: Partial<Change>): Index {
  return Object.entries(values).map(
    ([column, value]) => Prisma.sql`SELECT number FROM "Change" WHERE "${Prisma.raw(column)}" = ${value}`,
  );
}

export function byUnread({ id }: Actor): Index {
  return [Prisma.sql`SELECT number FROM "UnreadComments" JOIN "Change" ON id = "changeId" WHERE "userId" = ${id}`];
}

function byPlace(column: "cluster" | "namespace", pattern: string): Prisma.Sql {
  const [start, ...rest] = pattern.split("*");
  const test = rest.length > 0 ? Prisma.sql`BETWEEN ${start} AND ${`${start}\u{10ffff}`}` : Prisma.sql`= ${start}`;
  return Prisma.sql`SELECT "changeNumber" AS number FROM "ChangePlace" WHERE ${Prisma.raw(column)} ${test}`;
}

/** None for words of under three characters, which have no trigram. Opening a database makes its index of trigrams. */
export function byWords({ database }: Reader, words: string[]): Prisma.Sql | undefined {
  const long = words.map((word) => [...word]).filter((letters) => letters.length >= 3);
  if (long.length === 0) return undefined;
  if (database.provider === "postgresql") {
    const patterns = long.map((letters) => `%${letters.join("").replace(/[%_\\]/g, "\\$&")}%`);
    const tests = patterns.map((pattern) => Prisma.sql`"searchText" LIKE ${pattern}`);
    return Prisma.sql`SELECT number FROM "Change" WHERE ${Prisma.join(tests, " AND ")}`;
  }
  const trigrams = long.flatMap((letters) => letters.slice(2).map((_, at) => letters.slice(at, at + 3).join("")));
  // In quotes, nothing is an operator of FTS5.
  const query = [...new Set(trigrams)].map((trigram) => `"${trigram.replaceAll('"', '""')}"`).join(" ");
  return Prisma.sql`SELECT rowid AS number FROM "ChangeText" WHERE "ChangeText" MATCH ${query}`;
}

/** Undefined if it could cover a place of any name. */
function byGrant({ clusters, namespaces }: Grant): Index | undefined {
  const areNarrow = (patterns: string[]): boolean => !patterns.some((pattern) => pattern.startsWith("*"));
  if (namespaces && areNarrow(namespaces)) return namespaces.map((pattern) => byPlace("namespace", pattern));
  return areNarrow(clusters) ? clusters.map((pattern) => byPlace("cluster", pattern)) : undefined;
}

/** For the place that a filter names, and for those where the actor has the role. */
export function placeIndexes(actor: Actor, role: Role, filter: { cluster?: string; namespace?: string }): Index[] {
  const named = (["cluster", "namespace"] as const).flatMap((column) =>
    filter[column] ? [[byPlace(column, filter[column])]] : [],
  );
  const granted = grantsWith(actor, role).map(byGrant);
  const isNarrow = granted.every((index) => index !== undefined) && granted.flat().length <= mostPatterns;
  return isNarrow ? [...named, granted.flat()] : named;
}

/** The only changes that can match, newest first and some perhaps twice. With `next`, more may come before that number. */
type Batch = { numbers: number[]; next: number | undefined };

async function readIndex({ client }: Reader, index: Index, before: number): Promise<Batch> {
  if (index.length === 0) return { numbers: [], next: undefined };
  const newest = Prisma.raw(`ORDER BY number DESC LIMIT ${batchSize}`);
  // Each has a limit of its own, so that it is read in order and left early. FTS5 seeks only to an integer.
  const parts = index.map(
    (query) => Prisma.sql`SELECT number FROM (
      SELECT number FROM (${query}) AS found WHERE number < CAST(${before} AS INTEGER) ${newest}) AS part`,
  );
  const rows = await client.$queryRaw<{ number: number | bigint }[]>(
    Prisma.sql`${Prisma.join(parts, " UNION ALL ")} ${newest}`,
  );
  const numbers = rows.map(({ number }) => Number(number));
  return { numbers, next: numbers[batchSize - 1] };
}

/** Undefined if there is no index to ask. */
export async function readRarest(reader: Reader, indexes: Index[], before = 2 ** 31 - 1): Promise<Batch | undefined> {
  const batches = await Promise.all(indexes.map((index) => readIndex(reader, index, before)));
  return batches.sort((a, b) => (a.next ?? 0) - (b.next ?? 0) || a.numbers.length - b.numbers.length)[0];
}
