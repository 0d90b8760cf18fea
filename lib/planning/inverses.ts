/** What a change has done, intent by intent, and the request that undoes all of it. */
import type { ChangeRecord } from "@/lib/db/changes";
import { readCheckedIntent, readCheckedPlan, asItRuns } from "@/lib/db/documents";
import { readJournal } from "@/lib/db/journal";
import { revisionBefore } from "@/lib/db/stack-history";
import type { Reader } from "@/lib/db/store";
import { groupBy } from "@/lib/impact/gather";
import { singleSchema, withoutAdditions, type PinnedIntent, type PinnedSingle } from "@/lib/intents/intent";
import { stackName, type StackId } from "@/lib/intents/stack";
import { baseSchema } from "@/lib/intents/values";
import type { Plan, Step } from "@/lib/plan/plan";
import { parseInput } from "@/lib/plan/problem";
import { partKey, partsOf, type Part } from "@/lib/plan/stages";
import type { EarlierPart } from "@/lib/planning/preview/planning";
import { versionOf } from "@/lib/workflow/change";
import { inverseOf, type Finished } from "./kinds";

/** `key` says where the intent stands in its sequence, and `parts` are the keys of those that wrote for it. */
export type Did = Finished & { key: string; stage: number; parts: string[]; stack?: StackId };

/** A plan's parts, each with its intents. Any other request is one part. */
export function askedParts(intent: PinnedIntent, plan: Plan): EarlierPart[] {
  if (intent.type !== "sequence")
    return [{ key: partKey(0, 0), cluster: intent.cluster, stage: 0, intents: [0], plan, asked: [intent] }];
  return partsOf(plan).map((part) => {
    const [first, ...rest] = part.intents.flatMap((index) => intent.stages[part.stage]?.intents[index] ?? []);
    if (!first) throw new Error(`The plan's part ${part.key} has no intent.`);
    return { ...part, asked: [first, ...rest] };
  });
}

function joined(earlier: Step[], later: Step[]): Step[] {
  const steps = new Map(earlier.map((step) => [step.id, step]));
  for (const step of later) steps.set(step.id, { ...step, adopted: step.adopted ?? steps.get(step.id)?.adopted });
  return [...steps.values()];
}

/**
 * One for each intent that has written. A revision holds all of a stack as it was, so its parts count as one, in the
 * place of the last.
 */
export async function didOf(
  store: Reader,
  parts: EarlierPart[],
  writtenBy: (part: Part) => Step[],
  change: Parameters<typeof revisionBefore>[2],
): Promise<Did[]> {
  const all = new Map<string, Did>();
  for (const part of parts) {
    const { stage, cluster, intents, asked, plan } = part;
    for (const [i, intent] of asked.entries()) {
      const key = partKey(stage, intents[i] ?? 0);
      const own = writtenBy(part).filter(({ id }) => plan.touched?.[i]?.includes(id) ?? true);
      if (own.length === 0) continue;
      const subject = plan.stack ? `${cluster} ${stackName(plan.stack.id)}` : key;
      const earlier = all.get(subject);
      all.delete(subject);
      all.set(subject, {
        key,
        stage,
        stack: plan.stack?.id,
        parts: [...(earlier?.parts ?? []), part.key],
        intent: withoutAdditions(intent),
        written: joined(earlier?.written ?? [], own),
        earlierRevision: plan.stack && (await revisionBefore(store, plan.stack.id, change)),
      });
    }
  }
  return [...all.values()];
}

/** The steps of one run that were written, or may have been, by the key of their part. */
export async function writtenIn(
  store: Reader,
  { id }: { id: string },
  runNumber: number,
): Promise<Map<string, Step[]>> {
  const run = { id, runNumber };
  if ((await readJournal(store, run)).length === 0) return new Map();
  const plan = await readCheckedPlan(store, run);
  const written = new Map<string, Step[]>();
  for (const { key, plan: own } of plan.stages ? partsOf(plan) : [{ key: undefined, plan }]) {
    const entries = await readJournal(store, { ...run, part: key });
    const ids = new Set(
      entries.flatMap(({ state, stepId }) => (state === "written" || state === "unknown" ? stepId : [])),
    );
    const { steps } = await asItRuns(store, { ...run, part: key }, own);
    if (ids.size > 0)
      written.set(
        key ?? partKey(0, 0),
        steps.filter((step) => ids.has(step.id)),
      );
  }
  return written;
}

/** A replan shows what an earlier run wrote as unchanged, so every run of the change counts. */
export async function readDid(store: Reader, change: ChangeRecord): Promise<Did[]> {
  const written = new Map<string, Step[]>();
  const touched = new Map<string, string[][]>();
  const versions = new Set<number>();
  let last = change.runNumber;
  for (let runNumber = 1; runNumber <= change.runNumber; runNumber += 1) {
    const ofRun = await writtenIn(store, change, runNumber);
    if (ofRun.size === 0) continue;
    for (const [key, steps] of ofRun) written.set(key, joined(written.get(key) ?? [], steps));
    for (const { key, plan } of change.requests
      ? partsOf(await readCheckedPlan(store, { id: change.id, runNumber }))
      : [])
      if (plan.touched)
        touched.set(
          key,
          plan.touched.map((ids, i) => [...ids, ...(touched.get(key)?.[i] ?? [])]),
        );
    versions.add(versionOf(change, runNumber));
    last = runNumber;
  }
  // A revision holds all of a stack as it was. Any other inverse knows only the values before its own version's writes.
  let isMixed = false;
  for (const runNumber of versions.size > 1 ? versions : []) {
    const one = await readCheckedIntent(store, { id: change.id, runNumber });
    isMixed ||= one.type !== "stack-apply" || one.restore === true;
  }
  // What is undone is the request that wrote, whatever it has been amended to since.
  const run = { id: change.id, runNumber: last };
  const parts = askedParts(await readCheckedIntent(store, run), await readCheckedPlan(store, run)).map((part) => ({
    ...part,
    plan: { ...part.plan, touched: touched.get(part.key) },
  }));
  const all = await didOf(store, parts, ({ key }) => written.get(key) ?? [], change);
  return all.map((did) => ({ ...did, isMixed }));
}

/** `lasting` says what the intent does not put back. With no intent, that is everything. */
export type Undoing = { intent?: PinnedIntent; lasting: string[] };

/** With `exactly`, no hook runs. The inverse of a sequence is a sequence, newest stage first, and has no soaks. */
export function undoingOf(all: Did[], { isSequence, exactly }: { isSequence: boolean; exactly?: true }): Undoing {
  const lasting = new Set<string>();
  const inverses = all.flatMap((did): { stage: number; intent: PinnedSingle }[] => {
    const inverse = inverseOf(did);
    const said = "why" in inverse ? inverse.why : inverse.note;
    if (said) lasting.add(isSequence ? `Stage ${did.stage + 1}, in ${did.intent.cluster}: ${said}` : said);
    if ("why" in inverse) return [];
    // A patch holds whole lists. Unless it was made against the live object, it says what it was made against.
    const base = inverse.intent.type === "edit" && !did.live && baseSchema.safeParse(did.written[0]?.after).data;
    const intent = parseInput(singleSchema, { ...inverse.intent, ...(base && { base }) });
    return [{ stage: did.stage, intent: { ...intent, undoing: { key: did.key, exactly } } }];
  });
  const stages = [...groupBy(inverses, ({ stage }) => String(stage)).values()]
    .sort(([a], [b]) => b.stage - a.stage)
    .map((own) => ({ name: `undoes stage ${own[0].stage + 1}`, intents: own.map(({ intent }) => intent) }));
  const first = stages[0]?.intents[0];
  const intent = first && isSequence ? { type: "sequence" as const, cluster: first.cluster, stages } : first;
  return { intent, lasting: [...lasting] };
}
