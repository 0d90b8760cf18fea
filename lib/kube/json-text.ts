import { isJsonObject, type Json } from "./json";

// JSON.parse rounds integers past 2^53, which would change a value between the cluster and the diff. Such integers
// cross JSON.parse and JSON.stringify as strings with a prefix that no document can know.
const mark = `bigint-${crypto.getRandomValues(new Uint32Array(4)).join("")}:`;
const markedInteger = new RegExp(`"${mark}(-?\\d+)"`, "g");
const longInteger = /(?:^|[:,[])\s*-?\d{16}/;
const stringOrNumber = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/g;

export function parseJson(text: string): Json {
  const rounded: Json = JSON.parse(text);
  if (!longInteger.test(text)) return rounded;
  const marked = text.replace(stringOrNumber, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${mark}${token}"` : token,
  );
  return JSON.parse(marked, (_key, value: unknown) =>
    typeof value === "string" && value.startsWith(mark) ? BigInt(value.slice(mark.length)) : value,
  );
}

/** For text from outside. The parser's own message quotes it, and it may hold a Secret. */
export function jsonIn(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

export function stringifyJson(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch {
    // It met a bigint. A replacer is several times slower, so it is not the first try.
    return stringifyWith(value, (item) => item);
  }
}

/** The same text for equal values, whatever the order of their keys. For hashing. */
export function canonicalJson(value: unknown): string {
  return stringifyWith(value, (item) =>
    isJsonObject(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item,
  );
}

function stringifyWith(value: unknown, prepare: (item: unknown) => unknown): string {
  const text = JSON.stringify(value, (_key, item: unknown) =>
    typeof item === "bigint" ? `${mark}${item}` : prepare(item),
  );
  return text.replace(markedInteger, "$1");
}
