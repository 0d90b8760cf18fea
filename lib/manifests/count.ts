import { limits } from "./limits";
import { scanBrackets } from "./split";

/** How many items a document has, and its text without them. */
type Glance = { count: number; rest: string };

function flowItems(text: string): Glance {
  let [count, start, end] = [0, 0, 0];
  const outerDepth = /^\s*(---\s+)?\{/.test(text) ? 1 : 0;
  scanBrackets(text, (bracket, at, depth) => {
    const inItems = start > end;
    if (inItems && depth === outerDepth) end = at;
    else if (inItems && bracket === "{" && depth === outerDepth + 1) count++;
    else if (start === 0 && bracket === "[" && depth === outerDepth) {
      if (/\bitems"?\s*:\s*$/.test(text.slice(Math.max(at - 40, 0), at))) start = at;
    }
  });
  return { count, rest: text.slice(0, start) + text.slice(end) };
}

function blockItems(text: string): Glance | undefined {
  const key = /^items:[ \t]*(#.*)?$/m.exec(text);
  if (!key) return undefined;
  const after = text.slice(key.index + key[0].length);
  const items = after.slice(0, /\n[^\s#-]/.exec(after)?.index);
  const indent = /\n( *)-\s/.exec(items)?.[1];
  const count = indent === undefined ? 0 : items.split(`\n${indent}-`, limits.objects + 2).length - 1;
  return { count, rest: text.slice(0, key.index) + after.slice(items.length) };
}

/**
 * How many objects a document holds, by its layout alone. Parsing a List far past the limit would take seconds.
 * A layout that this does not know counts as one, and is counted properly once it is parsed.
 */
export function objectsAtAGlance(text: string): number {
  if (!text.includes("items") || !text.includes("List")) return 1;
  const { count, rest } = blockItems(text) ?? flowItems(text);
  const isList = /kind["']?\s*:\s*["']?\w{0,63}List\b/.test(rest) && !/\bname["']?\s*:/.test(rest);
  return isList ? Math.max(count, 1) : 1;
}
