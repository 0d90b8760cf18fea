import { isJsonObject, textAt, type JsonObject } from "@/lib/kube/json";
import type { Meaning } from "./words";

/** One thing that a status says. `mixed` contradicts itself. `since` is when it began, if it is known and might pass. */
export type Sign = { meaning: Meaning | "mixed"; detail: string; since?: string };

/** Keys under which operators keep a record of the past, or a copy of the spec or of a provider's answer. */
export function isRecordKey(key: string): boolean {
  return /^(?:last|prev|old|deprecated|desired|target|observed|initial|recent)|histor|(?:spec|template)$|^atProvider$/i.test(
    key,
  );
}

/** The status itself, whose `path` is empty, or a mapping within it, such as `["listeners[https]"]`. */
export type Part = { path: string[]; fields: JsonObject };

const deepestPart = 3;

export function partsOf(fields: JsonObject, path: string[] = []): Part[] {
  const inner = Object.entries(path.length < deepestPart ? fields : {}).flatMap(([key, value]) => {
    if (/conditions?$/i.test(key) || isRecordKey(key)) return [];
    if (!Array.isArray(value)) return isJsonObject(value) ? partsOf(value, [...path, key]) : [];
    return value.filter(isJsonObject).flatMap((item, index) => {
      const name = textAt(item, "name") ?? textAt(item, "parentRef", "name") ?? textAt(item, "ancestorRef", "name");
      return partsOf(item, [...path, `${key}[${name ?? index}]`]);
    });
  });
  return [{ path, fields }, ...inner];
}
