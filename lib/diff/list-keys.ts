import { itemKeyValue, type ItemKeys } from "@/lib/kube/field-path";
import type { Json } from "@/lib/kube/json";

// The keys by which Kubernetes merges these lists. One port number may stand twice, once for TCP and once for UDP.
export const mergeKeys: [list: string, keys: string[][]][] = [
  [
    "ports",
    [
      ["containerPort", "protocol"],
      ["port", "protocol"],
    ],
  ],
  ["volumeMounts", [["mountPath"]]],
  ["volumeDevices", [["devicePath"]]],
  ["hostAliases", [["ip"]]],
  ["topologySpreadConstraints", [["topologyKey", "whenUnsatisfiable"]]],
  ["ownerReferences", [["uid"]]],
];

// Kubernetes replaces these whole, and a reader still knows their items by a key.
const keysByList = new Map<string, string[][]>([
  ...mergeKeys,
  ["subjects", [["name"], ["kind", "name"], ["kind", "namespace", "name"]]],
  ["rules", [["host"]]],
  ["paths", [["path"]]],
  ["tolerations", [["key"]]],
  ["taints", [["key", "effect"]]],
]);

export type KeyedItems = Map<string, { keys: ItemKeys; item: Json }>;

function indexBy(keyNames: string[], items: Json[]): KeyedItems | undefined {
  const index: KeyedItems = new Map();
  for (const item of items) {
    const keys: ItemKeys = [];
    for (const name of keyNames) {
      const value = itemKeyValue(item, name);
      if (value === undefined) return undefined;
      keys.push([name, value]);
    }
    index.set(keys.map(([, value]) => value).join("/"), { keys, item });
  }
  return index.size === items.length ? index : undefined;
}

/** Both versions of a list by the first key that tells all their items apart, or undefined if there is none. */
export function matchItems(listName: string, before: Json[], after: Json[]): [KeyedItems, KeyedItems] | undefined {
  for (const keyNames of [...(keysByList.get(listName) ?? []), ["name"]]) {
    const [earlier, later] = [indexBy(keyNames, before), indexBy(keyNames, after)];
    if (earlier && later) return [earlier, later];
  }
  return undefined;
}
