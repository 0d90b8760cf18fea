import { type InventoryItem } from "@/lib/db/stacks";
import type { IntentOf, PinnedIntent } from "@/lib/intents/intent";
import { stackIdOf, stackName } from "@/lib/intents/stack";
import type { JsonObject } from "@/lib/kube/json";
import { readHook, runsOn } from "@/lib/plan/hooks";
import type { Draft } from "@/lib/plan/plan";
import { blocked, joinPreviews, type Planning, type Preview, type KnownStack } from "@/lib/planning/preview/planning";
import { entriesOf } from "@/lib/planning/stacks/entries";
import { hookWarnings } from "@/lib/planning/stacks/hook-warnings";
import { planHooks, takeHookObjects } from "@/lib/planning/stacks/hooks";
import { findOwnStack, originOf, type StackApply } from "@/lib/planning/stacks/origin";
import { joinEntries, standingRevision, startApplying } from "@/lib/planning/stacks/preview-entries";
import { planPrune } from "@/lib/planning/stacks/prune";
import { inventoryOf } from "@/lib/planning/stacks/records";
import type { RequestKind } from "./kind";
import { backToRevision } from "./stack-apply";

function runsOnDeletion(object: JsonObject): boolean {
  return readHook(object).hook?.events.some((event) => runsOn(event, "delete")) ?? false;
}

/** The newest revision's hooks for its deletion. It takes their objects out of `inventory`, since they see to those. */
async function planLastHooks(
  planning: Planning,
  stack: KnownStack,
  inventory: Map<string, InventoryItem>,
): Promise<Preview> {
  const newest = await standingRevision(planning, stack);
  if (!newest?.applied.some(({ sent }) => runsOnDeletion(sent))) return { steps: [], findings: [] };
  const intent: StackApply = { type: "stack-apply", ...stack.id, revision: { number: stack.revision } };
  const { entries, findings } = await entriesOf(planning, intent, await originOf(planning, intent), runsOnDeletion);
  const applying = await startApplying(planning, intent, entries, { inventory, newest });
  const objects = takeHookObjects(inventory, entries);
  const hooks = await planHooks(applying, entries, { lifecycle: "delete", isDue: true, objects });
  return joinPreviews([
    await joinEntries(applying, hooks.previews),
    { steps: hooks.deletions, findings: [...findings, ...applying.mutator.findings, ...hooks.findings] },
  ]);
}

async function planStackDelete(planning: Planning, intent: PinnedIntent<IntentOf<"stack-delete">>): Promise<Draft> {
  const id = stackIdOf(intent);
  const title = `Delete stack ${stackName(id)}`;
  const stack = await findOwnStack(planning, id);
  if (!stack || stack.deleted)
    return { title, ...blocked("not-found", `There is no stack ${stackName(id)} in ${id.cluster}.`) };
  const inventory = await inventoryOf(planning.store, stack);
  const hooks = intent.undoing?.exactly ? joinPreviews([]) : await planLastHooks(planning, stack, inventory);
  const pruned = await planPrune(planning, id, inventory, [], hooks.steps);
  const steps = [...hooks.steps, ...pruned.steps];
  const findings = [...hooks.findings, ...(await hookWarnings(planning, steps)), ...pruned.findings];
  return { title, steps, findings, stack: { id, released: pruned.released } };
}

export const stackDelete: RequestKind<"stack-delete"> = {
  plan: planStackDelete,
  inverse: (intent, { written, earlierRevision }) =>
    earlierRevision === undefined
      ? { why: "No apply of this stack ever ran to its end, so it has no revision to go back to." }
      : backToRevision(intent, earlierRevision, written),
};
