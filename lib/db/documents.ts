import {
  intentSchema,
  mapSingles,
  singlesOf,
  withoutAdditions,
  type Additions,
  type Intent,
  type PinnedIntent,
} from "@/lib/intents/intent";
import { pinSchema } from "@/lib/intents/stack";
import { parseJson, stringifyJson } from "@/lib/kube/json";
import { parseTarget } from "@/lib/kube/target";
import type { Plan } from "@/lib/plan/plan";
import { comingUid, partOf, placeOfKey, qualified, splitQualified } from "@/lib/plan/stages";
import type { Ailing } from "@/lib/wire/cause";
import type { WatchMemory } from "@/lib/workflow/watch";
import type { RunKey } from "./changes";
import { openJson, openPacked, pack, sealJson, sealPacked, type Packed, type Shelf } from "./packed";
import type { Reader, Store, Transaction } from "./store";

export type Staleness = { differences: string[]; plan?: Plan };
export type Documents = { intent: PinnedIntent; "intent-view": Intent; plan: Plan; staleness: Staleness };
export type PackedDocument = Packed & { kind: keyof Documents };

/** These words are part of every seal that is stored. */
function contextOf({ id, runNumber }: RunKey, kind: string): string {
  return `${kind} of change ${id}, revision ${runNumber}`;
}

export function documentShelf({ client, keys }: Reader, kind: string): Shelf<RunKey> {
  return {
    keys,
    contextOf: (change) => contextOf(change, kind),
    async load({ id, runNumber }) {
      const where = { changeId_kind_runNumber: { changeId: id, kind, runNumber } };
      return (await client.changeDocument.findUnique({ where }))?.sealed ?? "";
    },
  };
}

/** A replan keeps the intent, which is stored with the first run and with each amendment's. */
async function keyOf({ client }: Reader, { id, runNumber }: RunKey, kind: keyof Documents): Promise<RunKey> {
  if (runNumber === 1 || (kind !== "intent" && kind !== "intent-view")) return { id, runNumber };
  const row = await client.changeDocument.findFirst({
    where: { changeId: id, kind, runNumber: { lte: runNumber } },
    orderBy: { runNumber: "desc" },
    select: { runNumber: true },
  });
  return { id, runNumber: row?.runNumber ?? 1 };
}

/** Not in a transaction. `like` is a change whose document of this kind is probably much the same. */
export async function packDocument<Kind extends keyof Documents>(
  store: Store,
  kind: Kind,
  document: Documents[Kind],
  like?: RunKey,
): Promise<PackedDocument> {
  return {
    kind,
    ...(await pack(document, like && { shelf: documentShelf(store, kind), key: await keyOf(store, like, kind) })),
  };
}

export async function saveDocument(
  { client, keys }: Transaction,
  change: RunKey,
  { kind, ...packed }: PackedDocument,
): Promise<void> {
  const sealed = sealPacked(keys, contextOf(change, kind), packed);
  const data = { changeId: change.id, runNumber: change.runNumber, kind, sealed };
  await client.changeDocument.create({ data, select: { kind: true } });
}

function intentOfPart(intent: PinnedIntent, part: string): PinnedIntent {
  const at = placeOfKey(part);
  const single = intent.type === "sequence" && intent.stages[at.stage]?.intents[at.intent];
  if (!single) throw new Error(`The change has no intent for its part ${part}.`);
  return single;
}

const ofPart: { [Kind in keyof Documents]: (whole: Documents[Kind], part: string) => Documents[Kind] } = {
  intent: intentOfPart,
  "intent-view": intentOfPart,
  plan: partOf,
  staleness: (whole) => whole,
};

/** For a part of a sequence, its plan, and the first of its intents. */
export async function readDocument<Kind extends keyof Documents>(
  reader: Reader,
  change: RunKey,
  kind: Kind,
): Promise<Documents[Kind]> {
  const whole = await openPacked<RunKey, Documents[Kind]>(
    documentShelf(reader, kind),
    await keyOf(reader, change, kind),
  );
  return change.part === undefined ? whole : ofPart[kind](whole, change.part);
}

function additionsOf({ pinned, kept, reverts, undoing }: Additions = {}): Additions {
  const given = { pinned: pinned && pinSchema.parse(pinned), kept, reverts, undoing };
  return Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
}

/** For anything that will reach a cluster: what is stored is parsed again, whoever stored it. */
export async function readCheckedIntent(reader: Reader, change: RunKey): Promise<PinnedIntent> {
  const stored = await readDocument(reader, change, "intent");
  const parsed = intentSchema.parse(withoutAdditions(await mapSingles(stored, withoutAdditions)));
  const singles = singlesOf(stored).values();
  const checked = await mapSingles(parsed, (single) => ({ ...single, ...additionsOf(singles.next().value) }));
  return { ...checked, ...additionsOf(stored) };
}

/** What a chart has computed from secrets after approval, by the placeholders that the plan has for it. */
export function saveDerived(tx: Transaction, run: RunKey, values: Record<string, string>): Promise<void> {
  return saveNote(tx, run, qualified(run.part, "derived"), values);
}

/** Once its chart's values have been derived, a plan runs as if it had had them from the start. */
async function withDerived(reader: Reader, run: RunKey, plan: Plan): Promise<Plan> {
  if (!plan.stack?.chart?.derivation) return plan;
  const values = await readNote<Record<string, string>>(reader, run, qualified(run.part, "derived"));
  if (!values) return plan;
  const derived = { ...plan, stack: { ...plan.stack, chart: { ...plan.stack.chart, derivation: undefined } } };
  const text = Object.entries(values).reduce((rest, [from, to]) => rest.replaceAll(from, to), stringifyJson(derived));
  // Only base64 has taken the place of base64.
  return parseJson(text) as unknown as Plan;
}

/** A step on an object that an earlier stage has created since is a step on that very object. */
async function withUidsMade({ client }: Reader, { id: changeId, runNumber, part }: RunKey, plan: Plan): Promise<Plan> {
  const coming = plan.steps.filter(({ basis }) => basis?.uid === comingUid);
  if (part === undefined || !coming[0]) return plan;
  const rows = await client.journalEntry.findMany({
    where: { changeId, runNumber, cluster: coming[0].cluster, stepId: { in: coming.map(({ id }) => id) } },
    select: { taskId: true, stepId: true, uid: true },
    orderBy: { at: "asc" },
  });
  const isEarlier = (taskId: string): boolean =>
    placeOfKey(splitQualified(taskId).part ?? part).stage < placeOfKey(part).stage;
  const uids = new Map(rows.flatMap(({ taskId, stepId, uid }) => (uid && isEarlier(taskId) ? [[stepId, uid]] : [])));
  const steps = plan.steps.map((step) =>
    step.basis?.uid === comingUid ? { ...step, basis: { ...step.basis, uid: uids.get(step.id) ?? comingUid } } : step,
  );
  return { ...plan, steps };
}

/** A reviewed plan, or a part's, with what only its run could tell. */
export async function asItRuns(reader: Reader, run: RunKey, plan: Plan): Promise<Plan> {
  return withUidsMade(reader, run, await withDerived(reader, run, plan));
}

export async function readCheckedPlan(reader: Reader, change: RunKey): Promise<Plan> {
  const plan = await asItRuns(reader, change, await readDocument(reader, change, "plan"));
  return { ...plan, steps: plan.steps.map((step) => ({ ...step, target: parseTarget(step.target) })) };
}

export function storablePlan(plan: Plan): Plan {
  const wayBack = plan.wayBack && { ...plan.wayBack, plan: plan.wayBack.plan && storablePlan(plan.wayBack.plan) };
  return { ...plan, wayBack, steps: plan.steps.map(({ write, ...step }) => step) };
}

/** Unlike the documents above, a note is small, and a later one takes its place. */
async function saveNote({ client, keys }: Transaction, run: RunKey, kind: string, note: unknown): Promise<void> {
  const key = { changeId: run.id, runNumber: run.runNumber, kind };
  await client.changeDocument.deleteMany({ where: key });
  if (note === undefined) return;
  const sealed = sealJson(keys, contextOf(run, kind), note);
  await client.changeDocument.create({ data: { ...key, sealed }, select: { kind: true } });
}

async function readNote<Note>(reader: Reader, run: RunKey, kind: string): Promise<Note | undefined> {
  const sealed = await documentShelf(reader, kind).load(run);
  return sealed ? openJson<Note>(reader.keys, contextOf(run, kind), sealed) : undefined;
}

/** What one look at a change's health leaves for the next, whichever replica makes that. Nothing, once the watch is over. */
export function saveWatch(tx: Transaction, run: RunKey, memory: WatchMemory | undefined): Promise<void> {
  return saveNote(tx, run, "watch", memory);
}

export function readWatch(reader: Reader, run: RunKey): Promise<WatchMemory | undefined> {
  return readNote(reader, run, "watch");
}

/** How a step's object looked when it failed, with the end of its logs. */
export function saveFailure(tx: Transaction, run: RunKey, stepId: string, ailing: Ailing): Promise<void> {
  return saveNote(tx, run, `failure of ${qualified(run.part, stepId)}`, ailing);
}

export function readFailure(reader: Reader, run: RunKey, stepId: string): Promise<Ailing | undefined> {
  return readNote(reader, run, `failure of ${qualified(run.part, stepId)}`);
}
