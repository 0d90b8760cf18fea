import { limits } from "./limits";
import { scanBrackets } from "./split";

const listKind = /kind["']?[ \t]*:[ \t]*["']?\w{0,63}List\b/;

function flowItems(text: string): number {
  let [count, inItems] = [0, false];
  const outerDepth = /^\s*(---\s+)?\{/.test(text) ? 1 : 0;
  scanBrackets(text, (bracket, at, depth) => {
    if (depth === outerDepth) inItems = bracket === "[" && /items"?\s*:\s*$/.test(text.slice(Math.max(at - 40, 0), at));
    else if (inItems && bracket === "{" && depth === outerDepth + 1) count++;
  });
  return count;
}

function blockItems(text: string): number {
  const key = /^items:[ \t]*(#.*)?$/m.exec(text);
  if (!key) return 0;
  const rest = text.slice(key.index + key[0].length);
  const items = rest.slice(0, /\n[^\s#-]/.exec(rest)?.index);
  const indent = /\n( *)-\s/.exec(items)?.[1];
  return indent === undefined ? 0 : items.split(`\n${indent}-`, limits.objects + 2).length - 1;
}

/**
 * How many objects a document holds, by its layout alone. Parsing a List far past the limit would take seconds.
 * A layout that this does not know counts as one, and is counted properly once it is parsed.
 */
export function objectsAtAGlance(text: string): number {
  if (!text.includes("items") || !listKind.test(text)) return 1;
  const isBlock = /^items:[ \t]*(#.*)?$/m.test(text);
  const isList = /^\s*(---\s+)?\{/.test(text) || /^kind:[ \t]*["']?\w{0,63}List\b/m.test(text);
  return isList ? Math.max(isBlock ? blockItems(text) : flowItems(text), 1) : 1;
}
