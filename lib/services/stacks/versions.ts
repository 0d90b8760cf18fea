import { LRUCache } from "lru-cache";
import { z } from "zod";
import { isDatabaseOutage } from "@/lib/db/outages";
import { listRevisions, readRevision } from "@/lib/db/revisions";
import { listStacks, type StackRecord } from "@/lib/db/stacks";
import type { Store } from "@/lib/db/store";
import { isSameStack, stackName, type Promoted } from "@/lib/intents/stack";
import { namespaceSchema } from "@/lib/kube/names";
import type { AppliedObject } from "@/lib/plan/plan";
import { parseInput } from "@/lib/plan/problem";
import { yieldIfBusy } from "@/lib/runtime/event-loop";
import type { Caller } from "@/lib/services/app";
import { listClusters } from "@/lib/services/clusters/describe";
import type { Comparison, Instance, Version, VersionColumn, VersionRow, Versions } from "@/lib/wire/versions";
import { isProduction, type NamedCluster } from "@/lib/workflow/environments";
import { comparableObjects, imagesOf, lacksChanges, versionDifferences, type Objects } from "./compare-versions";
import { healthOfStack, isPartDone } from "./describe";

export const versionsInput = z.object({
  namespace: namespaceSchema.optional().describe("Only the rows that have a stack in this namespace"),
});

/** How many of a source's revisions are searched for the version that another stack has. */
const furthestBack = 50;

type Facts = { appliedAt: string; version: Version; promoted?: Promoted };
type Entry = { stack: StackRecord; column: number; facts?: Facts };

// A revision never changes, so each is unsealed once and not for every request. Neither holds anything of a Secret.
type Memory = { facts: LRUCache<string, Facts>; lacks: LRUCache<string, boolean> };
const memories = new WeakMap<Store, Memory>();

function memoryOf(store: Store): Memory {
  const memory = memories.get(store) ?? { facts: new LRUCache({ max: 50_000 }), lacks: new LRUCache({ max: 10_000 }) };
  memories.set(store, memory);
  return memory;
}

/** One damaged row must not hide every other stack. */
async function appliedIn(store: Store, stack: StackRecord, number: number): Promise<AppliedObject[] | undefined> {
  try {
    return (await readRevision(store, stack, number))?.applied;
  } catch (err) {
    if (isDatabaseOutage(err)) throw err;
    store.log.warn({ err, stack: stack.id, revision: number }, "A revision cannot be read");
    return undefined;
  }
}

async function factsOf(store: Store, stack: StackRecord, number: number): Promise<Facts | undefined> {
  const [{ facts: known }, key] = [memoryOf(store), `${stack.number}/${number}`];
  if (known.has(key) || number === 0) return known.get(key);
  const [[summary], applied] = [await listRevisions(store, stack, number), await appliedIn(store, stack, number)];
  if (!summary || !applied) return undefined;
  const { createdAt, chart, source, promoted } = summary;
  const version = {
    chart: chart && { name: chart.name, version: chart.version, appVersion: chart.appVersion },
    images: imagesOf(applied, stack.id.stack),
    commit: source?.commit ?? chart?.commit,
  };
  known.set(key, { appliedAt: createdAt, version, promoted });
  return known.get(key);
}

async function lacksChangesSince(
  store: Store,
  base: number,
  source: StackRecord,
  stack: StackRecord,
): Promise<boolean> {
  const [{ lacks: known }, key] = [
    memoryOf(store),
    [source.number, base, source.revision, stack.number, stack.revision].join("/"),
  ];
  if (known.has(key)) return known.get(key) === true;
  async function objectsOf(one: StackRecord, number = one.revision): Promise<Objects | undefined> {
    const applied = await appliedIn(store, one, number);
    return applied && comparableObjects(applied, one.id.namespace);
  }
  const [before, after, here] = [await objectsOf(source, base), await objectsOf(source), await objectsOf(stack)];
  if (!before || !after || !here) return false;
  const lacks = lacksChanges(before, after, here);
  known.set(key, lacks);
  return lacks;
}

/** Whether an earlier revision of the source, from `first` on, had this version. */
async function hasLeft(store: Store, source: StackRecord, version: Version, first: number): Promise<boolean> {
  for (let number = source.revision - 1; number >= Math.max(first, source.revision - furthestBack); number -= 1) {
    const earlier = await factsOf(store, source, number);
    if (earlier && versionDifferences(version, earlier.version)?.length === 0) return true;
  }
  return false;
}

function wasPromotedFrom({ facts }: Entry, { stack }: Entry): boolean {
  return facts?.promoted !== undefined && isSameStack(facts.promoted.from, stack.id);
}

async function compare(store: Store, entry: Entry, source: Entry): Promise<Comparison | undefined> {
  if (!entry.facts || !source.facts) return undefined;
  const { version, promoted } = entry.facts;
  const base = wasPromotedFrom(entry, source) ? promoted?.revision : undefined;
  const differences = versionDifferences(version, source.facts.version);
  const differs = differences !== undefined && differences.length > 0;
  const isBehind =
    (differs && (await hasLeft(store, source.stack, version, base ?? 1))) ||
    (base !== undefined &&
      base < source.stack.revision &&
      (await lacksChangesSince(store, base, source.stack, entry.stack)));
  if (!isBehind && !differences) return undefined;
  const state = isBehind ? "behind" : differs ? "differs" : "same";
  return { source: source.stack.id, state, differences: differences ?? [] };
}

/** What was last promoted into it, unless that was backwards, or else the first of the nearest column before its own. */
function sourceOf(entry: Entry, row: Entry[]): Entry | undefined {
  const before = row.filter(({ column, facts }) => facts && column < entry.column);
  return (
    row.find((other) => other.column <= entry.column && wasPromotedFrom(entry, other)) ??
    before.find(({ column }) => column === before.at(-1)?.column)
  );
}

async function instanceOf(store: Store, entry: Entry, row: Entry[]): Promise<Instance> {
  const { id, revision, drift, lastChange } = entry.stack;
  const { health, healthDetail, healthCheckedAt } = healthOfStack(entry.stack);
  const source = sourceOf(entry, row);
  return {
    ...id,
    revision,
    version: entry.facts?.version,
    appliedAt: entry.facts?.appliedAt,
    health,
    healthDetail,
    healthCheckedAt,
    drift,
    lastChange: { id: lastChange.id, number: lastChange.number, status: lastChange.status },
    partDone: (await isPartDone(store, entry.stack)) || undefined,
    comparison: source && (await compare(store, entry, source)),
  };
}

function columnsOf(clusters: NamedCluster[]): VersionColumn[] {
  const columns: VersionColumn[] = [];
  for (const { name, environment } of clusters) {
    const shared = environment && columns.find((column) => column.environment === environment);
    if (shared) shared.clusters.push(name);
    else columns.push({ environment, clusters: [name] });
  }
  return columns.sort((a, b) => Number(isProduction(a.environment)) - Number(isProduction(b.environment)));
}

/**
 * Stacks share a row by namespace and name, since two teams can each have a `web`. One that was promoted from an earlier
 * column joins its source whatever it is called, as `shop-prod/web` joins `shop-staging/web`.
 */
function rowsOf(inOrder: Entry[]): Entry[][] {
  const rowsByName = new Map<string, Entry[]>();
  for (const entry of inOrder) {
    const [name, from] = [stackName(entry.stack.id), entry.facts?.promoted?.from];
    const ofSource = from && rowsByName.get(stackName(from));
    const joins = ofSource?.some((other) => other.column < entry.column && wasPromotedFrom(entry, other));
    const row = rowsByName.get(name) ?? (joins ? ofSource : undefined) ?? [];
    row.push(entry);
    rowsByName.set(name, row);
  }
  return [...new Set(rowsByName.values())];
}

async function visibleStacks({ store, actor }: Caller): Promise<StackRecord[]> {
  const stacks: StackRecord[] = [];
  for (let cursor: number | undefined; ;) {
    const { items, next } = await listStacks(store, actor, { limit: 500, cursor });
    stacks.push(...items);
    if (next === null) return stacks.reverse();
    cursor = Number(next);
  }
}

/** What runs where. A stack that the caller may not see has no part in it, not even as another's source. */
export async function listVersions(caller: Caller, input: unknown): Promise<Versions> {
  const { store } = caller;
  const { namespace } = parseInput(versionsInput, input);
  const columns = columnsOf(listClusters(caller).items);
  const stacks = await visibleStacks(caller);

  const entries: Entry[] = [];
  for (const [column, { clusters }] of columns.entries()) {
    for (const stack of clusters.flatMap((cluster) => stacks.filter(({ id }) => id.cluster === cluster))) {
      entries.push({ stack, column, facts: await factsOf(store, stack, stack.revision) });
      await yieldIfBusy();
    }
  }
  const items: VersionRow[] = [];
  for (const row of rowsOf(entries)) {
    if (namespace && !row.some(({ stack }) => stack.id.namespace === namespace)) continue;
    const instances: Instance[] = [];
    for (const entry of row) instances.push(await instanceOf(store, entry, row));
    const [first] = instances;
    if (first) items.push({ namespace: first.namespace, stack: first.stack, instances });
  }
  return { columns, items: items.sort((a, b) => stackName(a).localeCompare(stackName(b), "en")) };
}
