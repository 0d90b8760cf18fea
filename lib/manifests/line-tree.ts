import { itemKeyValue } from "@/lib/kube/field-path";
import { member, type Json } from "@/lib/kube/json";
import type { Manifest, SourcePath } from "./manifest";

/** The line of a value, and those of its members or items. It answers `lineOf` where the text is not to be parsed. */
export type LineTree = [line: number, inner?: Record<string, LineTree>];

export function lineTreeOf({ object, lineOf }: Manifest): LineTree {
  function treeOf(value: Json | undefined, path: SourcePath): LineTree {
    if (typeof value !== "object" || value === null) return [lineOf(path)];
    const entries = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
    return [lineOf(path), Object.fromEntries(entries.map(([key, inner]) => [key, treeOf(inner, [...path, key])]))];
  }
  return treeOf(object, []);
}

export function lineIn([line, inner = {}]: LineTree, value: Json | undefined, [part, ...rest]: SourcePath): number {
  if (part === undefined) return line;
  const items = Array.isArray(value) ? value : [];
  const key = Array.isArray(part)
    ? items.findIndex((item) => part.every(([name, wanted]) => itemKeyValue(item, name) === wanted))
    : part;
  const tree = Object.hasOwn(inner, key) ? inner[key] : undefined;
  return tree ? lineIn(tree, typeof key === "number" ? items[key] : member(value, key), rest) : line;
}
