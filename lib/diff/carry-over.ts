import { distinctPaths, lookupIn, missingItem, withField, type FieldPath } from "@/lib/kube/field-path";
import { isJsonObject, jsonEqual, member, objectAt, textAt, type Json, type JsonObject } from "@/lib/kube/json";
import { diffObjects, matchItems, type KeyedItems } from "./diff";
import { mergeLines } from "./merge-lines";

// A three-way merge of objects. `base` is the object as someone saw it, `edited` what they made of it, and `live` what
// it is by now. `base` may leave out whatever the edit does not touch.

type Maybe = Json | undefined;

// Their keys stand each for itself. Any other map is a structure, such as a probe, of which a part is no use alone.
const looseMaps = ["labels", "annotations", "data", "binaryData", "nodeSelector", "requests", "limits"];

/** A value that both changed, each in its own way, and that cannot be merged part by part. */
export type Clash = { at: FieldPath; base: Maybe; edited: Maybe; live: Maybe };

/**
 * For two copies of an object that have long gone separate ways. `settle` gives the value that a clash ends in. With it,
 * an item is still known after its key has changed, and alternatives are never joined.
 */
type Apart = { settle(clash: Clash): Maybe };

/** Makes the edit once more, on `live`. What only others changed stays. Where both changed the same thing, the edit wins. */
export function carryOver(base: JsonObject, edited: JsonObject, live: JsonObject, apart?: Apart): JsonObject {
  return carryMembers({ at: [], base, edited, live }, apart);
}

function carryMembers({ at, base, edited, live }: Clash, apart: Apart | undefined): JsonObject {
  const entries = Object.keys({ ...objectAt(live), ...objectAt(edited) }).map((key): [string, Maybe] => [
    key,
    carryValue(
      { at: [...at, key], base: member(base, key), edited: member(edited, key), live: member(live, key) },
      apart,
    ),
  ]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function carryValue(versions: Clash, apart: Apart | undefined): Maybe {
  const { base, edited, live } = versions;
  if (jsonEqual(base, edited)) return live;
  if (jsonEqual(base, live) || jsonEqual(edited, live)) return edited;
  if (apart && areAlternatives(versions)) return apart.settle(versions);
  if (isJsonObject(edited) && isJsonObject(live)) return carryMembers(versions, apart);
  const carried = carryCollection(versions, apart);
  if (!carried) return apart ? apart.settle(versions) : edited;
  return Object.keys(carried).length > 0 || (edited !== undefined && live !== undefined) ? carried : undefined;
}

const hostsOf = (list: Maybe): string[] =>
  Array.isArray(list) ? list.flatMap((one) => textAt(one, "host") ?? []) : [];

/** A variable has a `value` or a `valueFrom`, and a volume one source. Hosts that each has made up are each one's own. */
function areAlternatives({ at, base, edited, live }: Clash): boolean {
  if (hostsOf(base).length === 0 && hostsOf(edited).length > 0 && hostsOf(live).length > 0)
    return !jsonEqual(hostsOf(edited), hostsOf(live));
  const [ours, theirs] = [edited, live].map((item) => Object.keys(objectAt(item)).sort());
  return (at.at(-2) === "env" || at.at(-2) === "volumes") && Array.isArray(at.at(-1)) && !jsonEqual(ours, theirs);
}

/** Kubernetes leaves out an empty list or map, so one that is missing has only lost its last member. */
function carryCollection(versions: Clash, apart: Apart | undefined): Json[] | JsonObject | undefined {
  const { at } = versions;
  const name = String(at.at(-1));
  const all = [versions.base, versions.edited, versions.live];
  const given = all.filter((version) => version !== undefined);
  if (given.every(isJsonObject)) return looseMaps.includes(name) ? carryMembers(versions, apart) : undefined;
  if (!given.every(Array.isArray)) return undefined;
  const [base = [], edited = [], live = []] = all.map((version) => (Array.isArray(version) ? version : []));
  if (name !== "finalizers") return carryItems(at, [base, edited, live], apart);
  const [was, ours, theirs] = [new Set(base), new Set(edited), new Set(live)];
  const added = edited.filter((item) => !was.has(item) && !theirs.has(item));
  return [...live.filter((item) => ours.has(item) || !was.has(item)), ...added];
}

/** `leading`, with each id that only `other` has put after the one that it follows there. */
function interleave(leading: string[], other: string[]): string[] {
  const first: string[] = [];
  const runs = new Map(leading.map((id) => [id, [id]]));
  let run = first;
  for (const id of other) {
    const own = runs.get(id);
    if (own) run = own;
    else run.push(id);
  }
  return [first, ...runs.values()].flat();
}

/**
 * The items under the ids that they had. A port with another number is known by its name. Hosts differ from one
 * environment to the next, so as many new ones as have gone take their places in turn.
 */
function followRenames(was: KeyedItems, now: KeyedItems, other: KeyedItems): KeyedItems {
  const gone = [...was].filter(([id]) => !now.has(id));
  const come = [...now].filter(([id]) => !was.has(id) && !other.has(id));
  const named = new Map(gone.map(([id, { item }]) => [textAt(item, "name"), id]));
  const earlier = new Map(
    come.map(([id, { keys, item }], i) => {
      if (keys[0]?.[0] === "host") return [id, gone.length === come.length ? gone[i]?.[0] : undefined];
      const name = textAt(item, "name");
      return [id, name && named.get(name)];
    }),
  );
  const renamed: KeyedItems = new Map([...now].map(([id, keyed]) => [earlier.get(id) || id, keyed]));
  // Several mounts can have one name.
  return renamed.size === now.size ? renamed : now;
}

/** Undefined if the items cannot be told apart. */
function carryItems(
  at: FieldPath,
  [base, edited, live]: [Json[], Json[], Json[]],
  apart: Apart | undefined,
): Json[] | undefined {
  const [was, editedItems] = matchItems(String(at.at(-1)), base, edited) ?? [];
  const [wasToo, liveItems] = matchItems(String(at.at(-1)), base, live) ?? [];
  if (!was || !editedItems || !wasToo || !liveItems) return undefined;
  const ours = apart ? followRenames(was, editedItems, liveItems) : editedItems;
  const theirs = apart ? followRenames(was, liveItems, editedItems) : liveItems;
  const keyNames = [was, ours, wasToo, theirs].flatMap((items) =>
    [...items.values()].map(({ keys }) => keys.map(([key]) => key).join()),
  );
  if (new Set(keyNames).size > 1) return undefined;

  const [ourOrder, theirOrder] = [[...ours.keys()], [...theirs.keys()]];
  const keepsOrder = jsonEqual(
    [...was.keys()].filter((id) => ours.has(id)),
    ourOrder.filter((id) => was.has(id)),
  );
  return (keepsOrder ? interleave(theirOrder, ourOrder) : interleave(ourOrder, theirOrder))
    .map((id) => {
      const [base, edited, live] = [was, ours, theirs].map((items) => items.get(id)?.item);
      const keys = (theirs.get(id) ?? ours.get(id))?.keys ?? [];
      return carryValue({ at: [...at, keys], base, edited, live }, apart);
    })
    .filter((item) => item !== undefined);
}

/** `conflicts` are the fields in which `object` overwrites what others have done since `base`. */
type Merged = { object: JsonObject; conflicts: FieldPath[] };

// For all of an object's texts together. Matching lines takes quadratic time at worst, and nothing else runs meanwhile.
export const mostLines = 4_000;

/**
 * Holds what `live` is to become against what its author saw. A text of several lines keeps the lines that only others
 * changed. Any other value that is no longer the one in `base` is overwritten, and is a conflict.
 */
export function reconcile(base: JsonObject, wanted: JsonObject, live: JsonObject): Merged {
  let [object, linesLeft] = [wanted, mostLines];
  const conflicts: FieldPath[] = [];
  const [inBase, inLive] = [lookupIn(base), lookupIn(live)];
  for (const { at, before, after, reordered } of diffObjects(live, wanted)) {
    const seen = inBase(at);
    if (reordered || jsonEqual(before, seen) || at.at(-1) === "finalizers") continue;
    const [was, ours, theirs] = [seen, after, before].map((text) => typeof text === "string" && text.split("\n"));
    if (was && ours && theirs && was.length > 1 && seen !== after) {
      linesLeft -= Math.max(was.length, ours.length, theirs.length);
      if (linesLeft >= 0) {
        const parts = mergeLines(was, ours, theirs);
        const lines = parts.flatMap((part) => (typeof part === "string" ? part : part.yours));
        object = withField(object, at, lines.join("\n"));
        if (parts.every((part) => typeof part === "string")) continue;
      }
    }
    conflicts.push(missingItem(inLive, at) ?? missingItem(inBase, at) ?? at);
  }
  return { object, conflicts: distinctPaths(conflicts) };
}

/** `carryOver`, line by line in a text too, with the fields that both changed. */
export function mergeEdit(base: JsonObject, edited: JsonObject, live: JsonObject): Merged {
  return reconcile(base, carryOver(base, edited, live), live);
}
