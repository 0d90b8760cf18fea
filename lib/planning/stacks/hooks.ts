/**
 * Plans a stack's hooks. A hook has a step for each of its events in this change, and `phasesOf` places those. Every hook
 * enters the revision, whether it runs or not. What it leaves in the cluster is in the inventory, and so is pruned once
 * the hook has left the manifests.
 *
 * Helm and Argo CD delete any hook before they create it again. Here only what runs once is made anew, along with what
 * holds nothing and is deleted after use. The rest is updated in place, so that a hook's Secret or claim keeps its data.
 */
import pMap from "p-map";
import { withOwner } from "@/lib/cluster/owner";
import { listRevisions } from "@/lib/db/revisions";
import type { InventoryItem } from "@/lib/db/stacks";
import { stackIdOf } from "@/lib/intents/stack";
import { jsonEqual } from "@/lib/kube/json";
import { isBuiltInGroup, isContainer } from "@/lib/kube/resource";
import { describeTarget, groupOf, targetKey, type Target } from "@/lib/kube/target";
import type { Finding } from "@/lib/plan/finding";
import type { FindingCode } from "@/lib/plan/finding-codes";
import {
  momentOf,
  moments,
  namePrefixOf,
  readHook,
  runsOn,
  runsOnce,
  type Hook,
  type HookEvent,
  type HookMark,
  type Lifecycle,
  type Outcome,
} from "@/lib/plan/hooks";
import type { AppliedObject, Step } from "@/lib/plan/plan";
import { concurrency, type Planning, type KnownStack } from "@/lib/planning/preview/planning";
import { refusalFinding } from "@/lib/planning/preview/preview";
import { faultInAnyNamespace } from "./across-objects";
import { located, type Entry } from "./entries";
import { keptBy } from "./keep-marks";
import { previewEntry, type Applying, type EntryPreview } from "./preview-entries";
import { planPrune } from "./prune";

/** `events` are those of this change, in order. `sent` has been through the mutation rules. */
type HookEntry = Entry & { hook: Hook; events: HookEvent[]; sent: Entry["object"]; isChanged: boolean };

export type PlannedHooks = {
  previews: EntryPreview[];
  /** The deletions that go with the hooks. */
  deletions: Step[];
  findings: Finding[];
  released: string[];
  /** For the revision. */
  recorded: AppliedObject[];
};

function noteOn({ target, manifest }: Entry, code: FindingCode, text: string): Finding {
  return located({ code, severity: "info", target, message: `${describeTarget(target)} ${text}` }, manifest);
}

/** Whether deleting an object of this kind can lose what no manifest brings back. */
function holdsData(target: Target): boolean {
  const kinds = ["Secret", "ConfigMap", "PersistentVolumeClaim", "PersistentVolume", "StatefulSet"];
  return kinds.includes(target.kind) || !isBuiltInGroup(groupOf(target));
}

/** `targetMade` ends a generated name in six hex digits. */
function isRunOf({ target, object }: Entry, other: Target): boolean {
  const prefix = /^(.*)[0-9a-f]{6}$/.exec(other.name)?.[1] ?? null;
  return prefix === namePrefixOf(object) && targetKey({ ...other, name: target.name }) === targetKey(target);
}

/** Takes the hooks' objects out of the inventory, so that they are not pruned, and answers with them by hook. */
export function takeHookObjects(inventory: Map<string, InventoryItem>, hooks: Entry[]): Map<Target, InventoryItem[]> {
  const taken = new Map<Target, InventoryItem[]>();
  for (const entry of hooks) {
    const items = [...inventory].filter(
      ([key, { target }]) => key === targetKey(entry.target) || isRunOf(entry, target),
    );
    for (const [key] of items) inventory.delete(key);
    taken.set(
      entry.target,
      items.map(([, item]) => item),
    );
  }
  return taken;
}

/** Its last change stopped halfway, so the cluster may be as requested though the hooks have not all run. */
export async function isUnfinished({ store }: Planning, stack: KnownStack | undefined): Promise<boolean> {
  return (
    !!stack?.lastChange && (await listRevisions(store, stack, stack.revision))[0]?.change.id !== stack.lastChange.id
  );
}

/** When the object that a step makes is deleted again. A deleted stack has no later change that would do it. */
function deletionsOf({ target, hook, sent }: HookEntry, lifecycle: Lifecycle): Outcome[] {
  // A CRD or a Namespace takes all that it holds with it.
  if (isContainer(target) || keptBy(sent)) return [];
  return [
    ...(hook.deletes.includes("succeeded") || lifecycle === "delete" ? (["succeeded"] as const) : []),
    ...(hook.deletes.includes("failed") && runsOnce(target) ? (["failed"] as const) : []),
  ];
}

/** An object that stays is written once, in time for all of its events. */
function firstOf(events: HookEvent[]): HookEvent[] {
  return events.length > 1 && events.includes("SyncFail") ? ["PreSync"] : events.slice(0, 1);
}

async function previewHook(applying: Applying, entry: HookEntry, lifecycle: Lifecycle): Promise<EntryPreview> {
  const { target, object, hook } = entry;
  const deletions = deletionsOf(entry, lifecycle);
  const isPassing = deletions.length > 0 && !holdsData(target);
  const anew = runsOnce(target) || namePrefixOf(object) !== undefined || isPassing || undefined;
  const { steps, findings, refusal } = await previewEntry(applying, { ...entry, anew });
  const [step] = steps;
  if (!step) return { entry, steps, findings };
  // A policy deletes only what this change has made.
  const deleteIf = anew || step.effect === "create" ? deletions : [];
  const events = anew || deleteIf.length > 0 ? entry.events : firstOf(entry.events);
  const stays = hook.deletes.includes("succeeded") && deleteIf.length === 0 && lifecycle !== "delete";
  const mark = keptBy(entry.sent);
  const why = mark
    ? `its ${mark} keeps it`
    : isContainer(target)
      ? "it holds other objects"
      : "it exists already, and may hold data";
  return {
    entry,
    refusal,
    steps: events.map((event) => ({
      ...step,
      id: `${step.id}/${event}`,
      hook: { event, weight: hook.weight, ...(deleteIf.length > 0 && { deleteIf }) },
    })),
    findings: [...findings, ...(stays ? [noteOn(entry, "kept", `is not deleted as its policy asks: ${why}.`)] : [])],
  };
}

/** A hook that is wrong would otherwise be found only by the change that needs it, such as the stack's deletion. */
async function idleFindings(applying: Applying, entry: HookEntry): Promise<Finding[]> {
  const { target, hook, sent, isChanged, served, manifest } = entry;
  if (hook.events.length === 0)
    return [noteOn(entry, "hook", "is left out: it is a Helm test, or Argo CD is told to skip it.")];
  if (!isChanged) return [];
  const fault = served && (await faultInAnyNamespace(applying.cluster, { target, object: sent }, target.namespace));
  if (fault) return [located(refusalFinding(target, fault), manifest, fault.causes[0]?.field)];
  return [noteOn(entry, "hook", `is a hook for ${hook.events.join(", ")}, so this change only records it.`)];
}

function formerlyOrdinary({ history }: Applying, entry: HookEntry): Finding[] {
  const last = history.lastApplied(entry.target);
  if (!last || last.hook) return [];
  const text =
    "was applied as an ordinary object, and counts as a hook from here on. It is written only when its event comes, and is no part of the stack's drift or health.";
  return [noteOn(entry, "hook", text)];
}

/**
 * What a hook has left from earlier changes, where its own step does not replace that. Earlier runs under a generated name
 * go before the new one starts. When the stack is deleted, an object that stayed in place goes after its last event.
 */
function leftBehind(
  { entry, steps }: EntryPreview,
  items: InventoryItem[],
  lifecycle: Lifecycle,
): [InventoryItem[], HookMark?] {
  const [first] = steps;
  if (namePrefixOf(entry.object)) return [items, first?.hook];
  const isInPlace = first?.effect === "update" || first?.effect === "unchanged";
  return lifecycle === "delete" && isInPlace ? [items, first.hook && { ...first.hook, event: "post-delete" }] : [[]];
}

type Occasion = {
  lifecycle: Lifecycle;
  /** Whether the rest of the change is reason enough to run them. */
  isDue: boolean;
  objects: Map<Target, InventoryItem[]>;
};

export async function planHooks(
  applying: Applying,
  entries: Entry[],
  { lifecycle, isDue, objects }: Occasion,
): Promise<PlannedHooks> {
  const { intent, mutator, history } = applying;
  const findings: Finding[] = [];
  const hooks: HookEntry[] = [];
  for (const entry of entries) {
    const { hook } = readHook(entry.object);
    if (!hook) continue;
    const mutation = await mutator.apply(entry.target, entry.object);
    findings.push(...mutation.findings.map((finding) => located(finding, entry.manifest)));
    const sent = withOwner(mutation.object, intent);
    const events = hook.events
      .filter((event) => runsOn(event, lifecycle))
      .sort((a, b) => moments.indexOf(momentOf(a)) - moments.indexOf(momentOf(b)));
    hooks.push({ ...entry, hook, events, sent, isChanged: !jsonEqual(history.lastApplied(entry.target)?.sent, sent) });
  }
  // All of an event's hooks run or none, since a Job needs the account and the role that come with it.
  const runs =
    findings.length === 0 && (isDue || hooks.some(({ events, isChanged }) => isChanged && events.length > 0));
  const running = runs ? hooks.filter(({ events }) => events.length > 0) : [];
  const idle = hooks.filter((entry) => !running.includes(entry));
  const previews = await pMap(running, (entry) => previewHook(applying, entry, lifecycle), { concurrency });
  const notes = await pMap(idle, (entry) => idleFindings(applying, entry), { concurrency });
  const pruned = await pMap(
    previews,
    async (preview) => {
      const [items, hook] = leftBehind(preview, objects.get(preview.entry.target) ?? [], lifecycle);
      const inventory = new Map(items.map((item) => [targetKey(item.target), item]));
      const { steps, ...rest } = await planPrune(applying, stackIdOf(intent), inventory, []);
      return {
        ...rest,
        steps: steps.map((step) => ({ ...step, hook: hook && { event: hook.event, weight: hook.weight } })),
      };
    },
    { concurrency },
  );
  return {
    previews,
    deletions: pruned.flatMap(({ steps }) => steps),
    findings: [
      ...findings,
      ...notes.flat(),
      ...hooks.flatMap((entry) => formerlyOrdinary(applying, entry)),
      ...pruned.flatMap((one) => one.findings),
    ],
    released: pruned.flatMap(({ released }) => released),
    recorded: hooks.map(({ target, sent }) => ({ target, sent, result: sent, hook: true })),
  };
}

/** A restore and an approved way back only undo, so they run none. Their revision has them as the one that they go back to. */
export function hooksAtRest({ history, backTo = history }: Applying, entries: Entry[]): PlannedHooks {
  const recorded = entries.flatMap(({ target }) => backTo.lastApplied(target) ?? []);
  return { previews: [], deletions: [], findings: [], released: [], recorded };
}
