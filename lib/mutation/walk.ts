import { printFieldPath, type FieldPath } from "@/lib/kube/field-path";
import { isJsonObject, member, type Json, type JsonObject } from "@/lib/kube/json";
import { RuleFailure } from "./fault";
import { spend, type Budget } from "./limits";
import type { ItemSelector, Location } from "./location";
import { keysNamed, mergeKeysOf, selects } from "./merge-keys";
import { withFields } from "./replace";

export type Place = {
  path: FieldPath;
  current: Json | undefined;
  /** `current` and the innermost selected item, as expressions may see them. */
  visible: { value: Json; item: Json };
  /** Where the location ends in a list item, which may be missing: the fields that select it. */
  keys?: JsonObject;
};

/** `write` returns what is to stand at a place, or undefined for nothing. */
type Walker = { budget: Budget; write(place: Place): Json | undefined };

function wrongShape({ path, current }: Place, expected: string): RuleFailure {
  const hint = Array.isArray(current) ? " Select its items, as in [name: *]." : "";
  return new RuleFailure(`The location needs ${printFieldPath(path)} to be a ${expected}, and it is not.${hint}`);
}

/** A location does not tell 53 from "53". */
function keysOfNewItem(selector: ItemSelector, siblings: Json[]): JsonObject {
  const isNumber = (key: string): boolean =>
    /^port$|Port$/.test(key) || siblings.some((item) => typeof member(item, key) === "number");
  return Object.fromEntries(
    selector.map(([key, value]) => [key, isNumber(key) && String(Number(value)) === value ? Number(value) : value]),
  );
}

function walkList(place: Place, selector: ItemSelector, rest: Location, walker: Walker): Json | undefined {
  const list = place.current ?? [];
  if (!Array.isArray(list)) throw wrongShape(place, "list");
  spend(walker.budget, list.length);
  const names = selector.map(([key]) => key);
  const pathOf = (item: Json): FieldPath => [...place.path, mergeKeysOf(place.path, item) ?? keysNamed(item, names)];
  const shown = Array.isArray(place.visible.value) ? place.visible.value : [];
  const items = list.map((item, i) => {
    if (!selects(selector, item)) return item;
    const keys = withFields(
      {},
      names.map((name) => [name, member(item, name)]),
    );
    const value = shown[i] ?? null;
    return walk({ path: pathOf(item), current: item, visible: { value, item: value }, keys }, rest, walker);
  });
  const mayCreate = rest.length === 0 && selector.every(([, value]) => value !== null);
  if (mayCreate && !list.some((item) => selects(selector, item))) {
    const keys = keysOfNewItem(selector, list);
    items.push(walker.write({ path: pathOf(keys), current: undefined, visible: { value: null, item: keys }, keys }));
  }
  return items.every((item, i) => item === list[i]) ? place.current : items.filter((item) => item !== undefined);
}

/** Writes at each place that the location selects. Whatever does not change is shared with the input. */
export function walk(place: Place, [part, ...rest]: Location, walker: Walker): Json | undefined {
  if (part === undefined) return walker.write(place);
  if (typeof part !== "string") return walkList(place, part, rest, walker);
  const map = place.current ?? {};
  if (!isJsonObject(map)) throw wrongShape(place, "map");
  spend(walker.budget, 2 + Object.keys(map).length);
  const visible = { ...place.visible, value: member(place.visible.value, part) ?? null };
  const inner = walk({ path: [...place.path, part], current: member(map, part), visible }, rest, walker);
  return inner === member(map, part) ? place.current : withFields(map, [[part, inner]]);
}
