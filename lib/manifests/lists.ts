import { isJsonObject, member, textAt, type Json } from "@/lib/kube/json";
import type { SourcePath } from "./manifest";

export type Item = { value: Json; path: SourcePath };

/** A custom kind's name may end in "List" too. Such an object has a name, and a list never does. */
export function itemsOfList(value: Json): Json[] | undefined {
  const [kind, items] = [textAt(value, "kind"), member(value, "items")];
  if (!kind?.endsWith("List") || (kind !== "List" && textAt(value, "metadata", "name"))) return undefined;
  if (items === null) return [];
  if (!Array.isArray(items)) return undefined;
  if (kind === "List") return items;
  // The API server leaves the type out of a typed list's items.
  const type = { apiVersion: member(value, "apiVersion"), kind: kind.slice(0, -"List".length) };
  return items.map((item) => (isJsonObject(item) ? { ...type, ...item } : item));
}

/** The objects of a document, each with its path in it. */
export function* flatten(value: Json, path: SourcePath = []): Generator<Item> {
  const items = itemsOfList(value);
  if (!items) yield { value, path };
  else for (const [i, item] of items.entries()) yield* flatten(item, [...path, "items", i]);
}
