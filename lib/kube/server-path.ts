import { valueAt, type FieldPath, type ItemKeys } from "./field-path";
import { objectAt, type Json } from "./json";

const itemSelector = /^\[((?:\w+=(?:"[^"\\]*"|\d+),?)+)\]/;
const itemKey = /(\w+)=(?:"([^"]*)"|(\d+))/g;

/** Each way in which the text can begin, with what is left of it. */
function firstParts(text: string, value: Json | undefined): [FieldPath[number], string][] {
  const [selector, pairs = ""] = itemSelector.exec(text) ?? [];
  if (selector) {
    const keys: ItemKeys = [...pairs.matchAll(itemKey)].map(([, key = "", quoted, digits = ""]) => [
      key,
      quoted ?? digits,
    ]);
    return [[keys, text.slice(selector.length)]];
  }
  return Object.keys(objectAt(value))
    .filter((key) => text.startsWith(`.${key}`))
    .map((key) => [key, text.slice(key.length + 1)]);
}

/**
 * The field of an object that the API server means by `.spec.containers[name="app"].image`. That notation does not
 * quote a key with dots, so it is read against the object. Undefined unless exactly one field fits.
 */
export function resolveServerPath(text: string, value: Json | undefined): FieldPath | undefined {
  if (text === "") return [];
  if (value === undefined) return undefined;
  const paths = firstParts(text, value).flatMap(([part, rest]) => {
    const inner = resolveServerPath(rest, valueAt(value, [part]));
    return inner ? [[part, ...inner]] : [];
  });
  // A manager can own a field that is empty, and so absent.
  if (paths.length === 0 && /^\.\w+$/.test(text)) return [text.slice(1)];
  return paths.length === 1 ? paths[0] : undefined;
}
