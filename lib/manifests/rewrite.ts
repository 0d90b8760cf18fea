/** Gives a document another value, and keeps as much as it can of how it is written: comments, order and layout. */
import { isMap, isNode, isScalar, isSeq, parseDocument } from "yaml";
import { mostLines } from "@/lib/diff/carry-over";
import { matchItems } from "@/lib/diff/diff";
import { mergeLines } from "@/lib/diff/merge-lines";
import { isJsonObject, type Json, jsonEqual, member, stringifyJson } from "@/lib/kube/json";
import { printDocument } from "./print";

// Every scalar stays the text that it is, so the library's idea of what it means plays no part.
const asText = { schema: "failsafe", uniqueKeys: false } as const;

/** Through our own printer, which knows what needs quotes. */
function nodeOf(value: Json, replaced?: unknown): unknown {
  const node = parseDocument(printDocument(value), asText).contents;
  if (node && isNode(replaced)) [node.comment, node.commentBefore] = [replaced.comment, replaced.commentBefore];
  return node;
}

/** For each item of `to`, where in `from` it stood. */
function placesOf(name: string, from: Json[], to: Json[]): (number | undefined)[] {
  const [before, after] = matchItems(name, from, to) ?? [];
  if (!before || !after) return to.map((_, i) => (i < from.length ? i : undefined));
  const places = new Map([...before.keys()].map((id, i) => [id, i]));
  return [...after.keys()].map((id) => places.get(id));
}

/** The node that reads as `to`. Where it can be, it is `node` itself, changed. */
function changed(node: unknown, name: string, from: Json | undefined, to: Json): unknown {
  if (jsonEqual(from, to)) return node;
  if (isSeq(node) && Array.isArray(from) && Array.isArray(to) && from.length > 0) {
    const places = placesOf(name, from, to);
    node.items = to.map((item, i) => {
      const at = places[i];
      return at === undefined ? nodeOf(item) : changed(node.items[at], "", from[at], item);
    });
    return node;
  }
  if (!isMap(node) || !isJsonObject(from) || !isJsonObject(to) || node.items.length === 0) return nodeOf(to, node);
  node.items = node.items.filter((pair) => {
    const key = isScalar(pair.key) ? String(pair.key.value) : "";
    const value = member(to, key);
    if (value !== undefined) pair.value = changed(pair.value, key, member(from, key), value);
    return value !== undefined || member(from, key) === undefined;
  });
  const added = nodeOf(Object.fromEntries(Object.entries(to).filter(([key]) => member(from, key) === undefined)));
  if (isMap(added)) node.items.push(...added.items);
  return node;
}

/** The most faithful first. */
function* rewritings(text: string, from: Json, to: Json): Generator<string> {
  if (/^\s*\{\s*"/.test(text)) return yield `${indented(to)}\n`;
  const document = parseDocument(text, asText);
  if (document.errors.length > 0) return;
  // Values may be only comments so far.
  if (!isMap(document.contents)) return yield `${text.replace(/[^\n]$/, "$&\n")}${printDocument(to)}`;
  const indentSeq = !/^( *)[^\s#-].*:[ \t]*\r?\n\1- /m.test(text);
  const layout = { lineWidth: 0, indentSeq, flowCollectionPadding: /[[{] /.test(text), verifyAliasOrder: false };
  const before = document.toString(layout).split("\n");
  Object.assign(document, { contents: changed(document.contents, "", from, to) });
  const after = document.toString(layout);
  // The library lays some lines out in its own way. Those that the change does not touch go back to how they were.
  if (before.length <= mostLines) {
    const parts = mergeLines(before, after.split("\n"), text.split(/\r?\n/));
    yield parts.flatMap((part) => (typeof part === "string" ? part : part.yours)).join("\n");
  }
  yield after;
}

function indented(value: Json): string {
  const json = stringifyJson(value);
  // JSON.parse would round an integer past 2^53.
  return /\d{16}/.test(json) ? json : JSON.stringify(JSON.parse(json), null, 2);
}

/**
 * `from` is what `text` reads as. A result counts only if `read` makes `to` of it, which an anchor on a changed value
 * can prevent. Then the document is printed anew.
 */
export function rewriteDocument(text: string, from: Json, to: Json, read: (text: string) => Json | undefined): string {
  if (jsonEqual(from, to)) return text;
  try {
    for (const rewritten of rewritings(text, from, to)) if (jsonEqual(read(rewritten), to)) return rewritten;
  } catch {
    // The library cannot write all that it reads, such as a tag that its schema lacks.
  }
  return (/^\uFEFF?---/.test(text) ? "---\n" : "") + printDocument(to);
}
