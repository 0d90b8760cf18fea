import { valueAt, type FieldPath } from "@/lib/kube/field-path";
import { isJsonObject, jsonEqual, member, type Json, type JsonObject } from "@/lib/kube/json";
import { canonicalJson } from "@/lib/kube/json-text";
import { charactersInStep, spend, type Budget } from "./limits";
import { mergeKeysOf, selects } from "./merge-keys";
import { withFields, withoutNulls } from "./replace";

export type Merging = {
  budget: Budget;
  ownedByOthers(path: FieldPath): boolean;
  /** The object as this pass found it, if the rule has changed it before: it may have been defaulted since. */
  stored: JsonObject | undefined;
};

/** A variable or a volume has one source, and the API server refuses a second. */
function hasItsSource(item: JsonObject, path: FieldPath): boolean {
  const [list, keys] = path.slice(-2);
  const given = Object.keys(item).filter((key) => key !== "name" && item[key] !== null);
  return (list === "env" || list === "volumes") && Array.isArray(keys) && given.length > 0;
}

function mergeMap(map: JsonObject, template: JsonObject, path: FieldPath, merging: Merging): JsonObject {
  spend(merging.budget, Object.keys(map).length);
  const closed = hasItsSource(map, path);
  const fields = Object.entries(template).filter(([key]) => !closed || (member(map, key) ?? null) !== null);
  return withFields(
    map,
    fields.map(([key, inner = null]) => [key, merge(member(map, key), inner, [...path, key], merging)]),
  );
}

/** Whether `stored` could be `written` after defaulting, which adds fields and drops empty ones. */
function isDefaulted(stored: Json | undefined, written: Json | undefined): boolean {
  if (isJsonObject(written)) return Object.keys(written).every((key) => isDefaulted(member(stored, key), written[key]));
  if (!Array.isArray(written)) return stored === written || (stored === undefined && !written);
  const items = Array.isArray(stored) ? stored : [];
  return items.length === written.length && written.every((item, i) => isDefaulted(items[i], item));
}

function lacks(list: Json[], item: Json, stored: Json | undefined): boolean {
  const untouched = new Set(Array.isArray(stored) ? stored : []);
  return !list.some((has) => jsonEqual(has, item) || (untouched.has(has) && isDefaulted(has, item)));
}

/** A list item that the object lacks, or undefined if all that it would say is another manager's. */
export function newItem(keys: JsonObject, template: Json, path: FieldPath, merging: Merging): Json | undefined {
  const item = merge(keys, template, path, merging);
  return item === keys && Object.keys(keys).some((key) => merging.ownedByOthers([...path, key])) ? undefined : item;
}

function mergeList(list: Json[], template: Json[], path: FieldPath, merging: Merging): Json[] {
  let items = [...list];
  for (const wanted of template.filter((item) => item !== null)) {
    const keys = mergeKeysOf(path, wanted);
    if (!keys) {
      spend(merging.budget, list.length * (1 + canonicalJson(wanted).length / charactersInStep));
      if (lacks(list, withoutNulls(wanted), valueAt(merging.stored, path))) items.push(withoutNulls(wanted));
      continue;
    }
    spend(merging.budget, items.length / 4);
    const at = [...path, keys];
    if (items.some((item) => selects(keys, item))) {
      items = items.map((item) => (selects(keys, item) ? (merge(item, wanted, at, merging) ?? item) : item));
      continue;
    }
    const seed = withFields(
      {},
      keys.map(([key]) => [key, member(wanted, key) ?? undefined]),
    );
    const item = newItem(seed, wanted, at, merging);
    if (item !== undefined) items.push(item);
  }
  return items.length === list.length && items.every((item, i) => item === list[i]) ? list : items;
}

function isKeyedList(template: Json, path: FieldPath): template is Json[] {
  return Array.isArray(template) && template.some((item) => mergeKeysOf(path, item));
}

/** What the object says wins. Returns `current` itself if there is nothing to add. A null in it counts as absent. */
export function merge(current: Json | undefined, template: Json, path: FieldPath, merging: Merging): Json | undefined {
  if (template === null) return current;
  if (isJsonObject(current)) return isJsonObject(template) ? mergeMap(current, template, path, merging) : current;
  if (Array.isArray(current)) {
    const isCommandLine = path.at(-1) === "command" || path.at(-1) === "args";
    return Array.isArray(template) && !isCommandLine ? mergeList(current, template, path, merging) : current;
  }
  if (current !== undefined && current !== null) return current;
  if (isJsonObject(template) && Object.keys(template).length > 0) {
    const map = mergeMap({}, template, path, merging);
    return Object.keys(map).length > 0 ? map : current;
  }
  if (isKeyedList(template, path)) {
    const list = mergeList([], template, path, merging);
    return list.length > 0 ? list : current;
  }
  return merging.ownedByOthers(path) ? current : withoutNulls(template);
}
