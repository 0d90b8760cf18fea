import { createHash } from "node:crypto";
import { listRevisions, type Revision } from "@/lib/db/revisions";
import { uidsWrittenBy } from "@/lib/db/stack-history";
import { type InventoryItem } from "@/lib/db/stacks";
import { counted } from "@/lib/impact/words";
import { shownSource } from "@/lib/intents/chart";
import type { IntentOf } from "@/lib/intents/intent";
import { filesIn, stackIdOf, stackName, type Promoted } from "@/lib/intents/stack";
import { canonicalJson, jsonEqual } from "@/lib/kube/json";
import { mask } from "@/lib/kube/masking";
import { describeTarget, isKind, targetKey, type Target } from "@/lib/kube/target";
import { ruleFaultsIn } from "@/lib/manifests/read-rules";
import type { PlannedChart } from "@/lib/plan/chart";
import { blockersOf, type Finding } from "@/lib/plan/finding";
import { countHooks, isHook } from "@/lib/plan/hooks";
import { writingSteps, type AppliedObject, type Draft, type Effect, type Step } from "@/lib/plan/plan";
import { keepsChart, sourceOf, type Sourced } from "@/lib/planning/charts/chart-origin";
import { keptValuesOf } from "@/lib/planning/charts/inputs";
import type { Planning, KnownStack } from "@/lib/planning/preview/planning";
import { entriesOf, noManifests, type Entry } from "@/lib/planning/stacks/entries";
import { hookWarnings } from "@/lib/planning/stacks/hook-warnings";
import { hooksAtRest, isUnfinished, planHooks, takeHookObjects } from "@/lib/planning/stacks/hooks";
import {
  findOwnStack,
  foreignNamespaces,
  meetLaterRevisions,
  secretsChangedByBoth,
  withAddedNamespaces,
  type Origin,
  type StackApply,
} from "@/lib/planning/stacks/origin";
import { joinEntries, previewEntries, standingRevision, startApplying } from "@/lib/planning/stacks/preview-entries";
import { planPromotion } from "@/lib/planning/stacks/promotion";
import { planPrune } from "@/lib/planning/stacks/prune";
import { inventoryOf } from "@/lib/planning/stacks/records";
import { asLastApplied, chooseToRestore } from "@/lib/planning/stacks/restore";
import { maskOnThread, maskTextOnThread, sameTextOnThread, unmaskOnThread } from "@/lib/runtime/manifest-thread";
import type { Inverse, RequestKind } from "./kind";

// A list cuts a long title short, so what destroys comes first.
const effects: Effect[] = ["delete", "replace", "update", "create"];

/** What tells one apply of a stack from the next. */
function summaryOf(namespace: string, all: Step[]): string {
  const steps = writingSteps({ steps: all }).filter(({ hook }) => !hook);
  const [first] = steps;
  const hooks = countHooks(all);
  if (!first) return hooks > 0 ? `: run ${counted(hooks, "hook")}` : "";
  const { effect, target } = first;
  if (steps.length === 1)
    return `: ${effect} ${target.namespace === namespace ? `${target.kind} ${target.name}` : describeTarget(target)}`;
  const counts = effects.flatMap((counted) => {
    const total = steps.filter((step) => step.effect === counted).length;
    return total > 0 ? `${total.toLocaleString("en")} to ${counted}` : [];
  });
  return `: ${counts.join(", ")}`;
}

function ofChart({ record: { shown }, earlier }: PlannedChart, summary: string): string {
  const chart = `${shown.name} ${shown.version}`;
  if (!earlier || chart === `${earlier.name} ${earlier.version}`) return ` from ${chart}${summary}`;
  return `: ${earlier.name} ${earlier.version} to ${earlier.name === shown.name ? shown.version : chart}`;
}

function titleOfTransfer(intent: StackApply, { from, revision }: Pick<Promoted, "from"> & Partial<Promoted>): string {
  const cluster = from.cluster === intent.cluster ? "" : ` in ${from.cluster}`;
  const source = `${revision ? `revision ${revision} of ` : ""}${stackName(from)}${cluster}`;
  return `${intent.promote ? "Promote" : "Copy"} ${source} to stack ${stackName(intent)}`;
}

export function titleOf(intent: StackApply, steps: Step[], chart?: PlannedChart): string {
  const { revision, promote, pinned } = intent;
  const name = stackName(intent);
  if (promote) return titleOfTransfer(intent, promote);
  if (revision?.of) return titleOfTransfer(intent, { from: revision.of, revision: revision.number });
  if (revision)
    return intent.restore
      ? `Restore stack ${name} to revision ${revision.number}`
      : `Roll stack ${name} back to revision ${revision.number}`;
  if (chart) return `Apply stack ${name}${ofChart(chart, summaryOf(intent.namespace, steps))}`;
  const commit = pinned?.commit ? ` from commit ${pinned.commit.slice(0, 7)}` : "";
  return `Apply stack ${name}${commit}${summaryOf(intent.namespace, steps)}`;
}

function comparedSecrets(entries: Entry[]): Draft["comparedSecrets"] {
  const compared = entries.filter(({ supplied = {} }) => Object.keys(supplied).length > 0);
  if (compared.length === 0) return undefined;
  const values = canonicalJson(compared.map(({ target, supplied }) => [target, supplied]));
  return {
    targets: compared.map(({ target }) => target),
    fingerprint: createHash("sha256").update(values).digest("hex"),
  };
}

/** A copy takes all the Secrets that it has. A promotion says whether it takes any. */
function copiedSecrets(
  source: KnownStack | undefined,
  { origin, chart }: Sourced,
  copiesAny = (chart?.record.hidden ?? origin.secrets).length > 0,
): Pick<Draft, "copiesFrom" | "findings"> {
  if (!source || !copiesAny) return { findings: [] };
  const message = `This copies the values of Secrets from the stack ${stackName(source.id)} in ${source.id.cluster}, so it takes an approver of both stacks.`;
  return { copiesFrom: source.places, findings: [{ code: "secrets-copied", severity: "warning", message }] };
}

/**
 * What may be deleted if the manifests lack it. A restore only undoes drift. Going back to a revision deletes what came
 * after it, and not what the stack held then beside its manifests, as after an apply without pruning.
 */
async function prunable(
  { store }: Planning,
  intent: StackApply,
  backTo: Revision | undefined,
  absent: Map<string, InventoryItem>,
): Promise<Map<string, InventoryItem>> {
  if (intent.prune === false || intent.restore) return new Map();
  if (!backTo || absent.size === 0) return absent;
  const held = await uidsWrittenBy(store, intent, [...absent.keys()], backTo.createdAt);
  return new Map([...absent].filter(([, { uid }]) => uid === null || !held.has(uid)));
}

function describeExisting({ id, objectCount }: KnownStack): string {
  return `The stack ${stackName(id)} exists already in ${id.cluster}, with ${counted(objectCount, "object")}.`;
}

/** What a first run left when it stopped halfway has no manifests to edit, and does not take the name. */
function nameTaken({ cluster }: Planning, intent: StackApply, stack: KnownStack | undefined): Finding | undefined {
  if (!intent.create || !stack || stack.deleted || stack.revision === 0) return undefined;
  if (stack.lastChange && stack.lastChange.id === cluster.changeId) return undefined;
  const message = `${describeExisting(stack)} Choose another name, or edit that stack.`;
  return { code: "stack-exists", severity: "blocker", message };
}

/** Manifests that have nothing in common with a stack were probably meant for a new one. */
function supplanted(stack: KnownStack | undefined, shared: Target[], pruned: Step[]): Finding[] {
  if (!stack || pruned.length === 0 || shared.some((target) => !isKind(target, "", "Namespace"))) return [];
  const message = `${describeExisting(stack)} These manifests have nothing in common with it, and take its place. For a new stack, choose another name.`;
  return [{ code: "stack-exists", severity: "warning", message }];
}

/** What a hook leaves behind depends on how it ends, so no preview can tell what its next run will find. */
function hooksAgain(stack: KnownStack | undefined, steps: Step[]): Finding[] {
  if (!stack?.coming || countHooks(steps) === 0) return [];
  const message = `An earlier stage changes the stack ${stackName(stack.id)} too, and its hooks can run only in the first. Make this stage a change of its own.`;
  return [{ code: "stage-conflict", severity: "blocker", message }];
}

/** The objects of the manifests, without those that a promotion leaves out. */
async function objectsOf(
  planning: Planning,
  intent: StackApply,
  origin: Origin,
  inventory: Map<string, InventoryItem>,
): Promise<{ entries: Entry[]; findings: Finding[] }> {
  const read = await entriesOf(planning, intent, origin);
  if (!intent.revision?.of && !intent.promote) return read;
  const targets = read.entries.map(({ target }) => target);
  const foreign = await foreignNamespaces(planning.reads, intent, inventory, targets);
  const entries = read.entries.filter((entry) => !foreign.some(({ target }) => target === entry.target));
  const isEmptied = foreign.length > 0 && entries.length === 0;
  return { entries, findings: [...read.findings, ...foreign, ...(isEmptied ? [noManifests] : [])] };
}

/** A manifest can change with no write, as when it is brought in line with the cluster. That still makes a revision. */
function repeats(newest: Revision | undefined, steps: Step[], hooks: AppliedObject[]): boolean {
  const sent = new Map(newest?.applied.map((one) => [targetKey(one.target), one.sent]));
  const isSame = ({ id, operation }: Step): boolean =>
    operation.verb === "apply" && jsonEqual(operation.object, sent.get(id));
  const hasSameHooks = hooks.every((hook) => jsonEqual(hook.sent, sent.get(targetKey(hook.target))));
  return newest !== undefined && sent.size === steps.length + hooks.length && steps.every(isSame) && hasSameHooks;
}

/** A comment is in no object, and is part of the revision. A copy's text is not its requester's edit. */
async function keepsText({ revision }: StackApply, { files }: Origin, newest?: Revision): Promise<boolean> {
  return revision?.of !== undefined || sameTextOnThread(files, newest?.files ?? []);
}

/** A stack's later edits start from the Git source of its newest revision. */
async function keepsSource({ store }: Planning, { source }: StackApply, stack?: KnownStack): Promise<boolean> {
  if (!source || !stack) return true;
  const [newest] = await listRevisions(store, stack, stack.revision);
  return (["git", "ref", "path"] as const).every((field) => newest?.source?.[field] === source[field]);
}

/** The base of the next promotion. An edit keeps it, and going back to a revision goes back to that one's. */
function promotedAfter({ revision }: StackApply, promotion?: Promoted, standing?: Revision): Promoted | undefined {
  if (promotion) return { from: promotion.from, revision: promotion.revision };
  return revision?.of ? { from: revision.of, revision: revision.number } : standing?.promoted;
}

async function planStackApply(planning: Planning, intent: StackApply): Promise<Draft> {
  const id = stackIdOf(intent);
  const stack = await findOwnStack(planning, id);
  const taken = nameTaken(planning, intent, stack);
  if (taken) return { title: titleOf(intent, []), steps: [], findings: [taken] };
  const { promote } = intent;
  const from = promote?.from ?? intent.revision?.of;
  const source = from && (await findOwnStack(planning, from));
  const meeting = await meetLaterRevisions(planning.store, intent, stack);
  const { merged, findings: later } = meeting;
  if (blockersOf(later).length > 0) return { title: titleOf(intent, []), steps: [], findings: later };
  const newest = await standingRevision(planning, stack);
  const asked = merged ? { ...intent, manifests: undefined, files: merged } : intent;
  const promoting =
    promote && (await planPromotion(planning, { ...intent, promote }, { source, target: stack, newest }));
  const promotion = promoting?.promotion;
  const title = promotion && titleOfTransfer(intent, promotion);
  const refused = (findings: Finding[]): Draft => ({
    title: title ?? titleOf(intent, []),
    steps: [],
    findings: [...(promoting?.findings ?? []), ...findings],
    promotion,
  });
  if (promoting && !promoting.origin) return refused([]);
  const sourced = await sourceOf(planning, asked, { stack, newest, merged: promoting?.origin });
  if (!("origin" in sourced)) return refused(sourced.findings);
  const { origin: meant, chart } = sourced;
  const origin = { ...meant, files: await withAddedNamespaces(planning, intent, meant.files) };
  const inventory = await inventoryOf(planning.store, stack);
  const read = await objectsOf(planning, intent, origin, inventory);
  const hookEntries = read.entries.filter(({ object }) => isHook(object));
  const ordinary = read.entries.filter(({ object }) => !isHook(object));
  const { entries, excepted, findings: ofRestore } = chooseToRestore(intent, stack, ordinary);
  const faults = [...read.findings, ...read.entries.flatMap(({ manifest }) => ruleFaultsIn(manifest)), ...ofRestore];
  if (blockersOf(faults).length > 0) return refused(faults);

  const backTo = intent.revision?.of ? undefined : origin.revision;
  const applying = await startApplying(planning, intent, read.entries, { inventory, newest, backTo });
  const owned = read.entries.map(({ target }) => target).filter((target) => inventory.has(targetKey(target)));
  const previews = await previewEntries(applying, entries);
  const written = previews.flatMap(({ steps }) => steps);
  // A blocked object has no step, and must not look as if it had left the manifests.
  for (const { target } of ordinary) inventory.delete(targetKey(target));
  const objects = takeHookObjects(inventory, hookEntries);
  const dropped = await prunable(planning, intent, backTo, inventory);
  const staying = [...written, ...hookEntries.map(({ target }) => ({ id: targetKey(target), target }))];
  const pruned = await planPrune(planning, id, dropped, staying);
  const writes = writingSteps({ steps: [...written, ...pruned.steps] }).length > 0;
  const hooks =
    intent.restore || intent.undoing?.exactly
      ? hooksAtRest(applying, hookEntries)
      : await planHooks(applying, hookEntries, {
          lifecycle: !newest && !chart?.earlier ? "install" : backTo ? "rollback" : "upgrade",
          isDue: hookEntries.length > 0 && (writes || (await isUnfinished(planning, stack))),
          objects,
        });
  const applied = await joinEntries(applying, [...previews, ...hooks.previews]);
  const { copiesFrom, findings: copied } = copiedSecrets(source, sourced, promoting?.copiesSecrets);
  const existing = backTo ? [] : supplanted(stack, owned, pruned.steps);
  const steps = [...applied.steps, ...hooks.deletions, ...pruned.steps];
  const released = [...pruned.released, ...hooks.released];
  const promoted = promotedAfter(intent, promotion, backTo ?? newest);
  const recorded =
    (!promote || jsonEqual(promoted, newest?.promoted)) &&
    released.length === 0 &&
    repeats(newest, steps, hooks.recorded) &&
    (await keepsSource(planning, intent, stack)) &&
    keepsChart(chart, newest) &&
    (chart !== undefined || (await keepsText(intent, origin, newest)));
  return {
    title: title ?? titleOf(intent, steps, chart),
    steps,
    promotion,
    findings: [
      ...later,
      ...(promoting?.findings ?? []),
      ...sourced.findings,
      ...secretsChangedByBoth(meeting, [...entries, ...hookEntries]),
      ...existing,
      ...hooksAgain(stack, steps),
      ...faults,
      ...applying.mutator.findings,
      ...applied.findings,
      ...hooks.findings,
      ...(await hookWarnings(planning, steps)),
      ...pruned.findings,
      ...copied,
    ],
    stack: {
      id,
      released,
      leftOut: [...((await asLastApplied(applying, excepted)) ?? []), ...hooks.recorded],
      commit: intent.pinned?.commit,
      chart,
      promoted,
      // What it is made from may not be stored yet.
      files:
        chart || merged || promote || planning.comingStacks?.length || origin.files !== meant.files
          ? origin.files
          : undefined,
      follows: intent.basedOn === undefined && !promote ? undefined : (stack?.revision ?? 0),
      recorded: recorded || undefined,
    },
    copiesFrom: copiesFrom || sourced.copiesFrom ? [copiesFrom ?? [], sourced.copiesFrom ?? []].flat() : undefined,
    comparedSecrets: sourced.comparedSecrets ?? comparedSecrets([...entries, ...hookEntries]),
  };
}

const hooksStay = "What its hooks did, such as a migration, is not undone.";

/** The way back from an apply or a deletion, to the revision that stood before it. */
export function backToRevision(
  intent: IntentOf<"stack-apply" | "stack-delete">,
  number: number,
  written: Step[],
): Inverse {
  const apply = intent.type === "stack-apply" ? intent : undefined;
  const notes = [
    written.some(({ effect, hook }) => !hook && (effect === "delete" || effect === "replace")) &&
      "Deleted objects are made again, without the data that they held.",
    written.some(({ hook }) => hook) && hooksStay,
    (apply?.source || (apply?.chart && "git" in apply.chart)) && "Git is not changed, so revert the commit there too.",
  ];
  const options = { ...(apply?.takeOver && { takeOver: true }), ...(apply?.replace && { replace: true }) };
  return {
    intent: { type: "stack-apply", ...stackIdOf(intent), revision: { number }, ...options },
    note: notes.filter(Boolean).join(" ") || undefined,
  };
}

export const stackApply: RequestKind<"stack-apply"> = {
  plan: planStackApply,
  inverse(intent, { written, earlierRevision }) {
    if (intent.restore)
      return { why: "A restore undoes edits that were made outside the stack. No revision holds them." };
    if (earlierRevision !== undefined) return backToRevision(intent, earlierRevision, written);
    const adopted = written.find((step) => step.adopted);
    if (adopted)
      return {
        why: `The stack has no earlier revision, and deleting it would delete ${describeTarget(adopted.target)}, which was there before. Edit the stack instead.`,
      };
    return {
      intent: { type: "stack-delete", ...stackIdOf(intent) },
      note: `The stack is new, so it is deleted, and what its objects have come to hold is lost.${written.some(({ hook }) => hook) ? ` ${hooksStay}` : ""}`,
    };
  },
  async mask(intent, { stack }) {
    // Only the rendering tells which values are secrets.
    if (intent.chart)
      return {
        ...intent,
        chart: shownSource(intent.chart),
        values: intent.values && stack?.chart?.record.shown.values,
      };
    if (intent.files) return { ...intent, files: await maskOnThread(intent.files) };
    return intent.manifests === undefined ? intent : { ...intent, manifests: await maskTextOnThread(intent.manifests) };
  },
  async unmask(intent, earlier) {
    const was = earlier.intent.chart;
    if (intent.chart) {
      const isSameUpload = "archive" in intent.chart && intent.chart.archive === "" && was && "archive" in was;
      const kept = intent.values?.includes(mask) ? await keptValuesOf(earlier) : undefined;
      return { ...intent, chart: isSameUpload ? was : intent.chart, kept };
    }
    const [given, asked] = [filesIn(intent), filesIn(earlier.intent)];
    if (!given?.some(({ content }) => content.includes(mask)) || !asked) return intent;
    const files = await unmaskOnThread(given, asked, intent.namespace);
    return intent.files ? { ...intent, files } : { ...intent, manifests: files[0]?.content };
  },
};
