import { type FieldPath, type ItemKeys, keysNamed } from "@/lib/kube/field-path";
import { isJsonObject, type Json, jsonEqual, type JsonObject, member } from "@/lib/kube/json";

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
  ["hosts", [["host"]]],
  ["paths", [["path"]]],
  ["tolerations", [["key"]]],
  ["taints", [["key", "effect"]]],
]);

export type KeyedItems = Map<string, { keys: ItemKeys; item: Json }>;

function indexBy(keyNames: string[], items: Json[]): KeyedItems | undefined {
  const index: KeyedItems = new Map();
  for (const item of items) {
    const keys = keysNamed(item, keyNames);
    if (keys.length < keyNames.length) return undefined;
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

export type Difference = {
  at: FieldPath;
  before?: Json;
  after?: Json;
  /** `before` and `after` are the keys of a list's items, whose order changes. */
  reordered?: true;
};

/** The leaves that differ. List items are matched by key; a list without keys is one leaf. */
export function diffObjects(before: JsonObject | undefined, after: JsonObject | undefined): Difference[] {
  return diffMaps([], before ?? {}, after ?? {});
}

function diffValues(at: FieldPath, before: Json | undefined, after: Json | undefined): Difference[] {
  if (jsonEqual(before, after)) return [];
  const inner = diffInside(at, before, after);
  // With nothing inside to report, the value is itself the difference: `emptyDir: {}` means something.
  if (inner.length > 0) return inner;
  return [{ at, ...(before === undefined ? {} : { before }), ...(after === undefined ? {} : { after }) }];
}

function diffInside(at: FieldPath, before: Json | undefined, after: Json | undefined): Difference[] {
  if ((before === undefined || isJsonObject(before)) && (after === undefined || isJsonObject(after))) {
    return diffMaps(at, before ?? {}, after ?? {});
  }
  if ((before === undefined || Array.isArray(before)) && (after === undefined || Array.isArray(after))) {
    const matched = matchItems(String(at.at(-1)), before ?? [], after ?? []);
    if (matched) return diffItems(at, ...matched);
  }
  return [];
}

function diffMaps(at: FieldPath, before: JsonObject, after: JsonObject): Difference[] {
  const keys = new Set([...Object.keys(after), ...Object.keys(before)]);
  return [...keys].flatMap((key) => diffValues([...at, key], member(before, key), member(after, key)));
}

function diffItems(at: FieldPath, before: KeyedItems, after: KeyedItems): Difference[] {
  const differences = [...new Map([...after, ...before])].flatMap(([id, { keys }]) =>
    diffValues([...at, keys], before.get(id)?.item, after.get(id)?.item),
  );
  // Order has meaning: init containers run in it, and a variable can only refer to those before it.
  const [earlier, later] = [[...before.keys()], [...after.keys()]];
  const kept = earlier.filter((id) => after.has(id));
  const moved = later.filter((id) => before.has(id)).some((id, i) => id !== kept[i]);
  return moved ? [...differences, { at, before: earlier, after: later, reordered: true }] : differences;
}
