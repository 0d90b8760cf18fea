/** A stack's records as planning sees them: as they are stored, or as a sequence's earlier stages will leave them. */
import { readRevision, type Revision } from "@/lib/db/revisions";
import { findStack, readInventory, type InventoryItem } from "@/lib/db/stacks";
import type { Reader } from "@/lib/db/store";
import { isSameStack, type StackId } from "@/lib/intents/stack";
import type { KnownStack } from "@/lib/planning/preview/planning";

export type Records = { store: Reader; comingStacks?: KnownStack[] };

export async function knownStack({ store, comingStacks }: Records, id: StackId): Promise<KnownStack | undefined> {
  return comingStacks?.find((stack) => isSameStack(stack.id, id)) ?? findStack(store, id);
}

export function revisionOf(store: Reader, stack: KnownStack, number: number): Promise<Revision | undefined> {
  return stack.coming?.revisions.get(number)?.() ?? readRevision(store, stack, number);
}

export async function inventoryOf(store: Reader, stack: KnownStack | undefined): Promise<Map<string, InventoryItem>> {
  return stack?.coming ? new Map(stack.coming.inventory) : readInventory(store, stack);
}
