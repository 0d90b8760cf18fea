import type { ChangeRecord } from "@/lib/db/changes";
import { readDocument } from "@/lib/db/documents";
import { readJournal, type JournalEntry } from "@/lib/db/journal";
import { insertRevision, packRevision, type PackedRevision } from "@/lib/db/revisions";
import { markDeleted } from "@/lib/db/stack-history";
import { findStack, readInventory, saveStack, type InventoryItem } from "@/lib/db/stacks";
import type { Store, Transaction } from "@/lib/db/store";
import type { Engine } from "@/lib/engine";
import { filesIn } from "@/lib/intents/stack";
import { targetKey } from "@/lib/kube/target";
import { chartSummarySchema } from "@/lib/plan/chart";
import { tasksOf } from "@/lib/plan/phases";
import type { Plan, Step } from "@/lib/plan/plan";
import { contentsOf, placesAfter } from "@/lib/planning/stacks/next-revision";
import type { RevisionSummary } from "@/lib/wire/stacks";
import { durationMs } from "@/lib/workflow/duration";
import { targetMade } from "./task";

// Controllers are still at work on the objects just after the write.
const firstDriftCheckMs = 30_000;

function track(inventory: Map<string, InventoryItem>, step: Step, entry: JournalEntry | undefined): void {
  const { state, uid } = entry ?? {};
  const { target, operation, basis } = step;
  const id = targetKey(target);
  const isDone = step.effect === "unchanged" || state === "written" || state === "in-place";
  if (operation.verb !== "apply") {
    if (isDone) inventory.delete(id);
  } else if (isDone) inventory.set(id, { target, uid: uid ?? basis?.uid ?? null });
  else if (state === "unknown")
    inventory.set(id, { target, uid: step.effect === "update" ? (basis?.uid ?? null) : null });
}

/** What the run has made and then deleted again, as a hook's policy asks. */
function dropDiscarded(
  inventory: Map<string, InventoryItem>,
  { phases }: Plan,
  entries: Map<string, JournalEntry>,
): void {
  const uids = phases
    .flatMap(tasksOf)
    .flatMap((task) =>
      task.kind === "discard" && task.made && entries.get(task.id)?.state === "written"
        ? (entries.get(task.step)?.uid ?? [])
        : [],
    );
  for (const [key, { uid }] of inventory) if (uid !== null && uids.includes(uid)) inventory.delete(key);
}

/** `applied` once all that the manifests ask for is written, though deletions that wait for a rollout may be left. */
type Extent = "applied" | "partly";
type Revision = PackedRevision & Pick<RevisionSummary, "source" | "chart" | "promoted">;

async function revisionOf(store: Store, change: ChangeRecord, plan: Plan): Promise<Revision | undefined> {
  const intent = await readDocument(store, change, "intent-view");
  if (!plan.stack || intent.type !== "stack-apply") return undefined;
  const { id, commit, promoted } = plan.stack;
  const record = plan.stack.chart?.record;
  // Files that came with the intent were masked at submission.
  const masked = filesIn(intent);
  const { pinned } = masked ? { pinned: undefined } : await readDocument(store, change, "intent");
  const contents = await contentsOf(store, { ...intent, pinned }, plan, masked);
  const source = intent.source && commit ? { ...intent.source, commit } : undefined;
  const chart = record && chartSummarySchema.parse(record.shown);
  return { ...(await packRevision(store, await findStack(store, id), contents)), source, chart, promoted };
}

/**
 * Brings a stack's records up to date with a run, in two parts: this one takes as long as the manifests are large, and
 * the one that it answers with belongs in a transaction. A run that is only partly done makes no revision, but what it
 * wrote enters the inventory, so that it can be pruned later.
 */
export async function prepareRecord(
  { store, config }: Engine,
  running: ChangeRecord,
  plan: Plan,
  extent: Extent,
): Promise<((tx: Transaction, change: ChangeRecord) => Promise<void>) | undefined> {
  const effect = plan.stack;
  if (!effect) return undefined;
  const { id, released } = effect;
  const made = extent === "applied" ? await revisionOf(store, running, plan) : undefined;
  const deleted = extent === "applied" && !made;
  return async (tx, change) => {
    const stack = await findStack(tx, id);
    const inventory = await readInventory(tx, stack);
    const entries = new Map((await readJournal(tx, change)).map((entry) => [entry.taskId, entry]));
    for (const step of plan.steps)
      track(inventory, { ...step, target: targetMade(change, step) }, entries.get(step.id));
    dropDiscarded(inventory, plan, entries);
    if (extent === "applied") for (const key of released) inventory.delete(key);

    const revision = (stack?.revision ?? 0) + (made ? 1 : 0);
    const driftInMs = Math.min(firstDriftCheckMs, durationMs(config().stacks.driftEvery));
    const stackNumber = await saveStack(tx, id, {
      places: placesAfter(stack?.places, effect, plan),
      revision,
      deleted,
      clusterIdentity: plan.clusterIdentity,
      lastChangeId: change.id,
      driftDueAt: deleted ? null : new Date(Date.now() + driftInMs),
      inventory: deleted ? [] : [...inventory.values()],
    });
    if (deleted) await markDeleted(tx, stackNumber, change.id);
    if (made) await insertRevision(tx, { stackNumber, number: revision }, { ...made, changeId: change.id });
  };
}
