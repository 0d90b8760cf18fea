/** A promotion of a chart's values. They are merged masked, and each mask then gets the value of the side that it is from. */
import { promoteMasked, swapMasks, type Choose, type Promoted, type Versions } from "@/lib/diff/promote";
import type { FieldPath } from "@/lib/kube/field-path";
import { type JsonObject, objectAt } from "@/lib/kube/json";
import { changedMask, mask } from "@/lib/kube/masking";
import { rewriteDocument } from "@/lib/manifests/rewrite";
import { masksIn, unmaskValues } from "./masks";
import { readValues } from "./read";
import { leavesOf, mapLeaves, printValuePath, valueAtPath, type ValuePath } from "./values";

/** Values in clear, and the paths of those that are secrets. */
export type Held = { values: JsonObject; hidden: ValuePath[] };

/** `merged` is masked. `lost` are masks without a value, as in what a conflict takes from the source. */
type PromotedValues = Promoted & Held & { copied: ValuePath[]; withheld: FieldPath[]; lost: ValuePath[] };

export function maskedValues({ values, hidden }: Held): JsonObject {
  const paths = new Set(hidden.map(printValuePath));
  return mapLeaves(values, ({ path, value }) => (paths.has(printValuePath(path)) ? mask : value));
}

export function promoteValues(held: Versions<Held>, choose: Choose, copiesSecrets: boolean): PromotedValues {
  const [base, source, target] = [maskedValues(held.base), maskedValues(held.source), maskedValues(held.target)];
  const promoted = promoteMasked({ base, source, target }, choose, copiesSecrets);
  const merged = objectAt(swapMasks(promoted.merged, changedMask, mask));
  const [ofSource, ofTarget] = [unmaskValues(merged, held.source), unmaskValues(merged, held.target)];
  const values = mapLeaves(promoted.merged, ({ path, value }) => {
    if (value !== mask && value !== changedMask) return value;
    return valueAtPath((value === mask ? ofTarget : ofSource).values, path) ?? null;
  });
  const copied = leavesOf(promoted.merged).flatMap(({ path, value }) => (value === changedMask ? [path] : []));
  return { ...promoted, merged, values, hidden: masksIn(merged), copied, lost: masksIn(values) };
}

/** The text with these values in the place of its own. */
export function rewriteValues(text: string, values: JsonObject): string {
  function read(content: string): JsonObject | undefined {
    const { values, findings } = readValues({ path: "", content });
    return findings.length === 0 ? values : undefined;
  }
  return rewriteDocument(text, read(text) ?? null, values, read);
}
