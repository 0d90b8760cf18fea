import { grantsWith, type Actor, type Grant, type Role } from "@/lib/workflow/grants";
import { clusterKey, namespaceKey } from "./change-index";
import type { Prisma } from "./generated/client";
import type { Reader } from "./store";
import { fragmentsOf } from "./words";

/** Reads one index: the newest changes before that number. */
type Lookup = (before: number | undefined) => Promise<{ number: number }[]>;

/** Every change that meets one condition is found by one of these. */
type Lead = Lookup[];

/** The only changes that can match, back to the number `oldest`, or with none back to the first. */
type Candidates = { numbers: number[]; oldest: number | undefined };

// Each becomes a parameter of the next query, and Prisma gives SQLite at most 999.
const atOnce = 200;
const mostLookups = 8;
const mostFragments = 4;
const newestFirst = { select: { number: true }, orderBy: { number: "desc" }, take: atOnce } as const;

const startingWith = (start: string): Prisma.StringFilter => ({ gte: start, lt: `${start}\u{10ffff}` });

function keyLookup({ client }: Reader, key: Prisma.StringFilter | string): Lookup {
  return (lt) => client.changeKey.findMany({ where: { key, number: { lt } }, ...newestFirst });
}

/** Each condition needs an index that ends in the number. */
export function columnLead({ client }: Reader, anyOf: Prisma.ChangeWhereInput[]): Lead {
  return anyOf.map((where) => (lt) => client.change.findMany({ where: { ...where, number: { lt } }, ...newestFirst }));
}

function keyLead(reader: Reader, anyOf: string[]): Lead {
  // One key's changes are in order already, and those of several have to be sorted.
  return anyOf.length > mostLookups ? [keyLookup(reader, { in: anyOf })] : anyOf.map((key) => keyLookup(reader, key));
}

export function placeLeads(reader: Reader, { cluster, namespace }: { cluster?: string; namespace?: string }): Lead[] {
  const keys = [cluster && clusterKey(cluster), namespace && namespaceKey(namespace)];
  return keys.flatMap((key) => (key ? [keyLead(reader, [key])] : []));
}

/** A fragment of very many words leads nowhere in particular, and is left out. */
export async function searchLeads(reader: Reader, sought: string): Promise<Lead[]> {
  const leads: Lead[] = [];
  for (const fragment of fragmentsOf(sought).slice(0, mostFragments)) {
    const where = { ending: startingWith(fragment) };
    const rows = await reader.client.wordEnding.findMany({ where, orderBy: { ending: "asc" }, take: atOnce });
    if (rows.length < atOnce) leads.push(keyLead(reader, [...new Set(rows.map(({ word }) => word))]));
  }
  return leads;
}

function keyPatternsOf({ clusters, namespaces }: Grant): string[] | undefined {
  const areNarrow = (patterns: string[]): boolean => !patterns.some((pattern) => pattern.startsWith("*"));
  if (namespaces && areNarrow(namespaces)) return namespaces.map(namespaceKey);
  return areNarrow(clusters) ? clusters.map(clusterKey) : undefined;
}

/** None if a grant could cover a place of any name. */
export function grantLeads(reader: Reader, actor: Actor, role: Role): Lead[] {
  const ofGrants = grantsWith(actor, role).map(keyPatternsOf);
  if (!ofGrants.every((patterns) => patterns !== undefined)) return [];
  const patterns = [...new Set(ofGrants.flat())];
  if (patterns.length > atOnce) return [];
  const names = patterns.filter((pattern) => !pattern.includes("*"));
  const starts = patterns.filter((pattern) => pattern.includes("*")).map((pattern) => pattern.replace(/\*.*/, ""));
  return [[...keyLead(reader, names), ...starts.map((start) => keyLookup(reader, startingWith(start)))]];
}

async function follow(lead: Lead, before: number | undefined): Promise<Candidates> {
  const found = await Promise.all(lead.map((lookup) => lookup(before)));
  const all = [...new Set(found.flat().map(({ number }) => number))].sort((a, b) => b - a);
  // A lookup that was cut off says nothing of what lies before its last row.
  const ends = [all[atOnce - 1], ...found.map((rows) => rows[atOnce - 1]?.number)].filter((end) => end !== undefined);
  const oldest = ends.length > 0 ? Math.max(...ends) : undefined;
  return { numbers: all.filter((number) => number >= (oldest ?? 0)), oldest };
}

/**
 * Follows each lead a little way, and takes the one that got furthest back, since its condition is the rarest. A
 * database cannot know that of a word or a grant. Undefined if there is no lead.
 */
export async function candidatesOf(leads: Lead[], before: number | undefined): Promise<Candidates | undefined> {
  const all = await Promise.all(leads.map((lead) => follow(lead, before)));
  return all.sort((a, b) => (a.oldest ?? 0) - (b.oldest ?? 0) || a.numbers.length - b.numbers.length)[0];
}

/** A `fetch` for `fillPage` that asks only for the changes that the leads point to. */
export function alongLeads<Row>(
  leads: Lead[],
  fetch: (number: Prisma.IntFilter, take: number) => Promise<Row[]>,
): (before: number | undefined, take: number) => Promise<Row[]> {
  return async (before, take) => {
    const rows: Row[] = [];
    do {
      const candidates = await candidatesOf(leads, before);
      if (!candidates) return fetch({ lt: before }, take);
      if (candidates.numbers.length > 0) rows.push(...(await fetch({ in: candidates.numbers }, take - rows.length)));
      before = candidates.oldest;
    } while (before !== undefined && rows.length < take);
    return rows;
  };
}
