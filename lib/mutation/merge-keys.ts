import { mergeKeys } from "@/lib/diff/list-keys";
import { itemKeyValue, type FieldPath, type ItemKeys } from "@/lib/kube/field-path";
import { isJsonObject, type Json, type JsonObject } from "@/lib/kube/json";
import type { ItemSelector } from "./location";

const byName = `containers initContainers ephemeralContainers env volumes imagePullSecrets resourceClaims claims
  schedulingGates secrets webhooks matchConditions`.split(/\s+/);

// Fewer than the diff's, which takes any key that tells items apart. Two tolerations with one `key` are two tolerations.
const keysByList = new Map<string, string[][]>([
  ...byName.map((list): [string, string[][]] => [list, [["name"]]]),
  ...mergeKeys,
]);

export function selects(selector: ItemSelector, item: Json): item is JsonObject {
  return isJsonObject(item) && selector.every(([key, value]) => value === null || itemKeyValue(item, key) === value);
}

export function keysNamed(item: Json, names: string[]): ItemKeys {
  return names.flatMap((name): ItemKeys => {
    const value = itemKeyValue(item, name);
    return value === undefined ? [] : [[name, value]];
  });
}

/** The keys by which Kubernetes merges an item of the list at this path, if it has any. */
export function mergeKeysOf(list: FieldPath, item: Json): ItemKeys | undefined {
  const names = keysByList
    .get(String(list.at(-1)))
    ?.find((names) => names.every((name) => itemKeyValue(item, name) !== undefined));
  return names && keysNamed(item, names);
}
