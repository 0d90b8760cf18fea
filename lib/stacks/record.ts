import type { ChangeRecord } from "@/lib/db/changes";
import { readDocument } from "@/lib/db/documents";
import { readResults, readWrittenUids } from "@/lib/db/journal";
import { insertRevision } from "@/lib/db/revisions";
import { findStack, readInventory, saveStack, type InventoryItem } from "@/lib/db/stacks";
import type { Transaction } from "@/lib/db/store";
import type { ManifestFile } from "@/lib/manifests/manifest";
import { maskFiles } from "@/lib/manifests/secrets";
import type { AppliedObject, Plan, Step } from "@/lib/plan/plan";
import type { StepState } from "@/lib/wire/changes";
import { distinctPlaces } from "@/lib/workflow/places";
import { filesIn, originOf, type StackApply } from "./origin";

// Controllers are still at work on the objects just after the write.
const firstDriftCheckMs = 30_000;

function track(
  inventory: Map<string, InventoryItem>,
  step: Step,
  state: StepState | undefined,
  uid: string | undefined,
): void {
  const { id, target, operation, basis } = step;
  const isDone = step.effect === "unchanged" || state === "written" || state === "in-place";
  if (operation.verb !== "apply") {
    if (isDone) inventory.delete(id);
  } else if (isDone) inventory.set(id, { target, uid: uid ?? basis?.uid ?? null });
  else if (state === "unknown")
    inventory.set(id, { target, uid: step.effect === "update" ? (basis?.uid ?? null) : null });
}

function appliedObjects({ steps, stack }: Plan): AppliedObject[] {
  const applied = steps.flatMap(({ target, operation, after }): AppliedObject[] => {
    if (operation.verb !== "apply") return [];
    const { object, dueReplicas } = operation;
    return [{ target, sent: object, result: after ?? object, dueReplicas }];
  });
  return [...applied, ...(stack?.leftOut ?? [])];
}

/** Files that came with the intent were masked at submission. To parse them again would hold up the server. */
async function maskedFiles(tx: Transaction, change: ChangeRecord, view: StackApply): Promise<ManifestFile[]> {
  const given = filesIn(view);
  if (given) return given;
  const { pinned } = await readDocument(tx, change, "intent");
  return maskFiles((await originOf(tx, { ...view, pinned })).files);
}

/**
 * Brings a stack's records up to date as a run ends. A run that stopped halfway makes no revision, but what it wrote
 * enters the inventory, so that it can be pruned later.
 */
export async function recordStack(
  tx: Transaction,
  change: ChangeRecord,
  { succeeded, driftEveryMs }: { succeeded: boolean; driftEveryMs: number },
): Promise<void> {
  const plan = await readDocument(tx, change, "plan");
  if (!plan.stack) return;
  const intent = await readDocument(tx, change, "intent-view");
  const { id, released, commit } = plan.stack;
  const stack = await findStack(tx, id);
  const inventory = await readInventory(tx, stack);
  const states = new Map((await readResults(tx, change)).map(({ stepId, state }) => [stepId, state]));
  const uids = await readWrittenUids(tx, change);
  for (const step of plan.steps) track(inventory, step, states.get(step.id), uids.get(step.id));
  if (succeeded) for (const key of released) inventory.delete(key);

  const applying = succeeded && intent.type === "stack-apply" ? intent : undefined;
  const files = applying && (await maskedFiles(tx, change, applying));
  const deleted = succeeded && !applying;
  const revision = (stack?.revision ?? 0) + (applying ? 1 : 0);
  const reached = [id, ...plan.steps.map(({ target }) => target)].map(({ namespace }) => ({
    cluster: id.cluster,
    namespace,
  }));
  const stackNumber = await saveStack(tx, id, {
    places: distinctPlaces([...(stack?.places ?? []), ...reached]),
    revision,
    deleted,
    clusterIdentity: plan.clusterIdentity,
    lastChangeId: change.id,
    driftDueAt: deleted ? null : new Date(Date.now() + Math.min(firstDriftCheckMs, driftEveryMs)),
    inventory: deleted ? [] : [...inventory.values()],
  });
  if (!files) return;
  const source = applying.source && commit ? { ...applying.source, commit } : undefined;
  await insertRevision(
    tx,
    { stackNumber, number: revision },
    { changeId: change.id, source, files, applied: appliedObjects(plan) },
  );
}
