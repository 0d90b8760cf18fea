/** What the review of a promotion says, in the browser and in a terminal. */
import { valueText } from "@/components/diff/yaml-text";
import { stackName } from "@/lib/intents/stack";
import type { Json } from "@/lib/kube/json";
import { exists, type PromotionConflict, type PromotionView } from "@/lib/plan/promotion";

export function describeSource({ from, revision }: PromotionView): string {
  return `revision ${revision} of ${stackName(from)} in ${from.cluster}`;
}

export function describeBase({ base, revision }: PromotionView): string {
  if (!base) return "The target does not exist, so it gets a copy.";
  if (base.revision === revision)
    return base.found === "promoted"
      ? "This revision has been promoted before, so there are no changes to carry."
      : "Nothing has been promoted from there before, and this revision is the closest to the target, so there are no changes to carry.";
  const why =
    base.found === "promoted"
      ? "which was promoted last"
      : "the closest to the target, as nothing has been promoted from there before";
  return `It carries what has changed since revision ${base.revision}, ${why}.`;
}

export const hiddenSource = "Your grants do not cover the source, so its values are not shown.";

export function describeSettlement({ settled }: PromotionConflict): string {
  return settled === "source" ? "Takes the source's" : settled === "target" ? "Keeps the target's" : "Not settled";
}

/** One side's value. `path` is empty for a whole object. */
export function sideText(value: Json | undefined, path: string): string {
  if (path === "" && (value === undefined || value === exists)) return value ? "exists" : "does not exist";
  return typeof value === "string" && value.startsWith("(hidden") ? value : (valueText(value) ?? "not set");
}
