import { isJsonObject, jsonEqual, member, objectAt, type Json, type JsonObject } from "./json";

/** RFC 7386: maps merge, a null removes, and anything else takes the place of what was there. */
export function applyMergePatch(object: JsonObject, patch: JsonObject): JsonObject {
  const entries = Object.keys({ ...object, ...patch }).flatMap((key): [string, Json | undefined][] => {
    const change = member(patch, key);
    if (change === null) return [];
    return [
      [key, isJsonObject(change) ? applyMergePatch(objectAt(object, key), change) : (change ?? member(object, key))],
    ];
  });
  return Object.fromEntries(entries);
}

/** The smallest merge patch from one object to another. It holds the whole of each list that differs. */
export function mergePatchBetween(before: JsonObject, after: JsonObject): JsonObject {
  const entries = Object.keys({ ...before, ...after }).flatMap((key): [string, Json][] => {
    const [from, to] = [member(before, key), member(after, key)];
    if (jsonEqual(from, to)) return [];
    return [[key, isJsonObject(from) && isJsonObject(to) ? mergePatchBetween(from, to) : (to ?? null)]];
  });
  return Object.fromEntries(entries);
}
