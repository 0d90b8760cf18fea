// The merge of a promotion, for one object or a chart's values: what changed from `base` to `source` is made in `target`.
import { distinctPaths, lookupIn, missingItem, withField, withinAny, type FieldPath } from "@/lib/kube/field-path";
import { isJsonObject, type Json, type JsonObject, objectAt } from "@/lib/kube/json";
import { changedMask, mask } from "@/lib/kube/masking";
import { carryOver, mostLines, type Clash } from "./carry-over";
import { diffObjects } from "./diff";
import { mergeLines } from "./merge-lines";

export type Side = "source" | "target";
export type Versions<Value> = Record<"base" | Side, Value>;

/** A value is absent where that version has nothing there. */
export type Parting = { at: FieldPath } & Partial<Versions<Json>>;

/** `kept` is where `merged` still differs from the source, outside the conflicts. */
export type Promoted = { merged: JsonObject; kept: Parting[]; conflicts: Parting[] };

/** Whose value a field gets that both have changed. */
export type Choose = (at: FieldPath) => Side;

/** A list item that only one has is one difference, and not one for each of its fields. */
function differingPaths(one: JsonObject, other: JsonObject): FieldPath[] {
  const [inOne, inOther] = [lookupIn(one), lookupIn(other)];
  return distinctPaths(
    diffObjects(one, other).map(({ at }) => missingItem(inOne, at) ?? missingItem(inOther, at) ?? at),
  );
}

function keptIn(merged: JsonObject, source: JsonObject, conflicts: Parting[]): Parting[] {
  const [inSource, inMerged] = [lookupIn(source), lookupIn(merged)];
  const isConflict = withinAny(conflicts.map(({ at }) => at));
  return differingPaths(source, merged)
    .filter((at) => !isConflict(at))
    .map((at) => ({ at, source: inSource(at), target: inMerged(at) }));
}

function merge({ base, source, target }: Versions<JsonObject>, choose: Choose): Omit<Promoted, "kept"> {
  const conflicts: Parting[] = [];
  let linesLeft = mostLines;
  function settle({ at, base, edited, live }: Clash): Json | undefined {
    if (edited === changedMask && live === undefined) return edited;
    const [was, ours, theirs] = [base, edited, live].map((text) => typeof text === "string" && text.split("\n"));
    const isText = was && ours && theirs && was.length > 1;
    if (isText) linesLeft -= Math.max(was.length, ours.length, theirs.length);
    const parts = isText && linesLeft >= 0 ? mergeLines(was, ours, theirs) : undefined;
    if (parts?.every((part) => typeof part === "string")) return parts.join("\n");
    conflicts.push({ at, base, source: edited, target: live });
    const isSource = choose(at) === "source";
    // Only the lines that both changed are chosen between.
    const lines = parts?.flatMap((part) => (typeof part === "string" ? part : isSource ? part.yours : part.theirs));
    return lines?.join("\n") ?? (isSource ? edited : live);
  }
  return { merged: carryOver(base, source, target, { settle }), conflicts };
}

export function promote(versions: Versions<JsonObject>, choose: Choose): Promoted {
  const { merged, conflicts } = merge(versions, choose);
  return { merged, conflicts, kept: keptIn(merged, versions.source, conflicts) };
}

/** The value with `to` wherever it has the mask `from`. */
export function swapMasks(value: Json, from: string, to: Json): Json {
  if (Array.isArray(value)) return value.map((item) => swapMasks(item, from, to));
  if (!isJsonObject(value)) return value === from ? to : value;
  const entries = Object.entries(value).flatMap(([key, inner]) => (inner === undefined ? [] : [[key, inner] as const]));
  return Object.fromEntries(entries.map(([key, inner]) => [key, swapMasks(inner, from, to)]));
}

function hasMask(value: Json | undefined): boolean {
  if (typeof value === "object" && value !== null) return Object.values(value).some(hasMask);
  return value === mask || value === changedMask;
}

function withPlainMasks({ at, ...values }: Parting): Parting {
  return { at, ...objectAt(swapMasks(values, changedMask, mask)) };
}

/**
 * For versions whose secrets are masked. No secret is compared with another, so the result tells nothing of them. In
 * `merged`, `mask` stands for the target's value and `changedMask` for the source's. Unless the source's secrets are
 * to be copied, no change of the source that touches a mask is carried, and `withheld` says where it has made one.
 */
export function promoteMasked(
  { base, source: shown, target }: Versions<JsonObject>,
  choose: Choose,
  copiesSecrets: boolean,
): Promoted & { withheld: FieldPath[] } {
  const source = objectAt(swapMasks(shown, mask, changedMask));
  const [inBase, inSource, inTarget] = [lookupIn(base), lookupIn(shown), lookupIn(target)];
  const touchesMask = (at: FieldPath): boolean => hasMask(inSource(at)) || hasMask(inTarget(at));
  const withheld = copiesSecrets ? [] : differingPaths(base, shown).filter(touchesMask);
  const carried = copiesSecrets ? source : withheld.reduce((rest, at) => withField(rest, at, inBase(at)), shown);
  const { merged, conflicts } = merge({ base, source: carried, target }, choose);
  const kept = keptIn(merged, source, conflicts).map(withPlainMasks);
  return { merged, withheld, kept, conflicts: conflicts.map(withPlainMasks) };
}

/** How far apart two objects are. */
export function distance(one: JsonObject, other: JsonObject): number {
  return differingPaths(one, other).length;
}
