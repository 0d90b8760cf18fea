import { isJsonObject, jsonEqual, member, objectAt, type Json, type JsonObject } from "@/lib/kube/json";
import { matchItems } from "./list-keys";

type Maybe = Json | undefined;

/**
 * Makes the edit that led from `base` to `edited` once more, on `live`. What only others changed stays. Where both
 * changed the same thing the edit wins, and a diff against `live` then shows what it would overwrite.
 */
export function carryOver(base: JsonObject, edited: JsonObject, live: JsonObject): JsonObject {
  const entries = Object.keys({ ...live, ...edited }).map((key): [string, Maybe] => [
    key,
    carryValue(key, member(base, key), member(edited, key), member(live, key)),
  ]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function carryValue(name: string, base: Maybe, edited: Maybe, live: Maybe): Maybe {
  if (jsonEqual(base, edited)) return live;
  if (jsonEqual(base, live)) return edited;
  if (isJsonObject(edited) && isJsonObject(live)) return carryOver(objectAt(base), edited, live);
  if (!Array.isArray(edited) || !Array.isArray(live)) return edited;
  return carryItems(name, Array.isArray(base) ? base : [], edited, live) ?? edited;
}

/** Undefined if the items cannot be told apart, or if the edit reorders them. */
function carryItems(name: string, base: Json[], edited: Json[], live: Json[]): Json[] | undefined {
  const [was, ours] = matchItems(name, base, edited) ?? [];
  const [wasToo, theirs] = matchItems(name, base, live) ?? [];
  if (!was || !ours || !wasToo || !theirs) return undefined;
  const keyNames = [was, ours, wasToo, theirs].flatMap((items) =>
    [...items.values()].map(({ keys }) => keys.map(([key]) => key).join()),
  );
  const kept = [...was.keys()].filter((id) => ours.has(id));
  if (
    new Set(keyNames).size > 1 ||
    !jsonEqual(
      kept,
      [...ours.keys()].filter((id) => was.has(id)),
    )
  )
    return undefined;

  const order = [...theirs.keys()];
  let next = 0;
  for (const id of ours.keys()) {
    if (!theirs.has(id)) order.splice(next, 0, id);
    next = order.indexOf(id) + 1;
  }
  return order
    .map((id) => carryValue("", was.get(id)?.item, ours.get(id)?.item, theirs.get(id)?.item))
    .filter((item) => item !== undefined);
}
