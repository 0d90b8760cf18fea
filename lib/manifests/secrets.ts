import { toBase64 } from "@exodus/bytes/base64.js";
import { isJsonObject, type Json, type JsonObject, objectAt, textAt } from "@/lib/kube/json";
import { isSecret, mask, maskSecret, withValuesOf } from "@/lib/kube/masking";
import { typeOf } from "@/lib/kube/target";
import { commentedOutBelow, maskComments } from "./comments";
import { flatten, itemsOfList, type Parsed, parseFiles } from "./documents";
import { type ManifestFile, withEdits } from "@/lib/kube/manifest";
import { printDocument, printToTypeOver } from "./print";

/**
 * Moves `stringData` into `data`, as the API server would. Sent as it is, a dropped key would stay in the Secret, and
 * another manager's value would be overwritten with no conflict. What is not text stays, for the checks to refuse.
 */
export function foldStringData(secret: JsonObject): JsonObject {
  const { stringData, ...rest } = secret;
  if (stringData === undefined || stringData === null) return rest;
  if (!isJsonObject(stringData) || !isJsonObject(secret.data ?? {})) return secret;
  const data = Object.entries(objectAt(secret, "data"));
  for (const [key, value] of Object.entries(stringData)) {
    const text = value ?? "";
    if (typeof text !== "string") return secret;
    data.push([key, text === mask ? mask : toBase64(new TextEncoder().encode(text))]);
  }
  return data.length > 0 ? { ...rest, data: Object.fromEntries(data) } : rest;
}

const secretFields = ["apiVersion", "kind", "metadata", "type", "immutable", "data", "stringData"];

/** Wider than `isSecret`: a Secret with a mistake in its type is refused, but its values are no less secret. */
function looksLikeSecret(object: JsonObject): boolean {
  const kind = textAt(object, "kind")?.trim();
  if (!kind) return object.data !== undefined || object.stringData !== undefined;
  return /^secret(s|list)?$/i.test(kind) && !/^[^/.]*\.[^/]*\/./.test(textAt(object, "apiVersion") ?? "");
}

function maskWhole(secret: JsonObject): JsonObject {
  // A field that a Secret does not have is a misspelt `stringData`, or a place to keep anchors.
  const strays = Object.keys(secret).filter((key) => !secretFields.includes(key));
  const empty = ["data", "stringData"].filter((key) => secret[key] === null);
  const entries = [...strays.map((key) => [key, mask]), ...empty.map((key) => [key, null])];
  return { ...maskSecret(secret), ...Object.fromEntries(entries) };
}

/** The very same value if it holds no Secret. */
function masked(value: Json): Json {
  if (Array.isArray(value)) {
    const items = value.map(masked);
    return items.every((item, i) => item === value[i]) ? value : items;
  }
  if (!isJsonObject(value)) return value;
  const listed = itemsOfList(value);
  if (listed) {
    // A list's other fields are not read, and may hold the anchors of its Secrets.
    const items = masked(listed);
    return items === listed ? value : { apiVersion: "v1", kind: "List", items };
  }
  if (looksLikeSecret(value)) return maskWhole(value);
  if (textAt(value, "kind") && value.kind !== "List") return value;
  // This is neither an object nor a proper list, so a Secret could be anywhere in it.
  const entries = Object.entries(value).map(([key, member = null]) => [key, masked(member)] as const);
  return entries.every(([key, member]) => member === value[key]) ? value : Object.fromEntries(entries);
}

function maskContent(content: string, parsed: Parsed[]): string {
  const isTouched = parsed.map(({ document }) => !document || masked(document.value) !== document.value);
  let [result, copied] = ["", 0];
  for (const [i, { piece, document }] of parsed.entries()) {
    const hasMarker = /^\uFEFF?---/.test(piece.text);
    // JSON objects may follow one another without a marker. YAML may not.
    const needsMarker = !hasMarker && i > 0 && (isTouched[i] || isTouched[i - 1]);
    const end = piece.start + piece.text.length;
    result += maskComments(content.slice(copied, piece.start), { isObject: false });
    if (needsMarker) result += isTouched[i - 1] || content[piece.start - 1] === "\n" ? "---\n" : "\n---\n";
    if (!isTouched[i]) result += maskComments(content.slice(piece.start, end), { isObject: true });
    else if (document)
      result += (hasMarker ? "---\n" : "") + printDocument(masked(document.value)) + commentedOutBelow(piece.text);
    copied = end;
  }
  return result + maskComments(content.slice(copied), { isObject: false });
}

/**
 * The same text, but a document that holds a Secret is printed anew with masks, a Secret's values in comments are
 * masked, and an unreadable document is left out.
 */
export function maskFiles(files: ManifestFile[]): ManifestFile[] {
  const parsed = parseFiles(files);
  return files.map(({ path, content }, i) => ({ path, content: maskContent(content, [...(parsed[i] ?? [])]) }));
}

/**
 * Moves a Secret's masks from `data` to `stringData`, where they keep their values just the same. A password that is
 * typed over a mask is then stored as typed; under `data` it would be decoded as base64. Any other value is returned itself.
 */
export function withMasksAsText(value: Json): Json {
  if (!isJsonObject(value)) return value;
  const listed = itemsOfList(value);
  if (listed) {
    const items = listed.map(withMasksAsText);
    return items.every((item, i) => item === listed[i]) ? value : { ...value, items };
  }
  const entries = Object.entries(objectAt(value, "data"));
  const [masked, given] = [entries.filter(([, each]) => each === mask), entries.filter(([, each]) => each !== mask)];
  if (!isSecret(typeOf(value)) || masked.length === 0) return value;
  return {
    ...value,
    data: given.length > 0 ? Object.fromEntries(given) : undefined,
    stringData: { ...Object.fromEntries(masked), ...objectAt(value, "stringData") },
  };
}

/** As they are stored. What is typed between double quotes is read with escapes. */
function hasDoubleQuotedMasks(text: string, value: Json): boolean {
  return text.includes(`"${mask}"`) && [...flatten(value)].some((item) => isSecret(typeOf(objectAt(item.value))));
}

/** Masked manifests, for someone to edit. All but the documents that hold a Secret stay as they are written. */
export function masksAsText(files: ManifestFile[]): ManifestFile[] {
  return files.map((file) => {
    if (!file.content.includes(mask)) return file;
    const edits = [...(parseFiles([file])[0] ?? [])].flatMap(({ piece: { start, text }, document }) => {
      if (!document) return [];
      const moved = withMasksAsText(document.value);
      if (moved === document.value && !hasDoubleQuotedMasks(text, moved)) return [];
      const marker = /^\uFEFF?---/.test(text) ? "---\n" : "";
      return { start, end: start + text.length, text: marker + printToTypeOver(moved) + commentedOutBelow(text) };
    });
    return { ...file, content: withEdits(file.content, edits) };
  });
}

/** Edited manifests, with the values that the same Secrets have in `earlier` in place of their masks. */
export function unmaskFiles(files: ManifestFile[], earlier: ManifestFile[], namespace: string): ManifestFile[] {
  function keyOf(secret: JsonObject): string {
    const [within, name, prefix] = ["namespace", "name", "generateName"].map((key) => textAt(secret, "metadata", key));
    return JSON.stringify([within || namespace, name ?? [prefix]]);
  }
  const documents = parseFiles(earlier).flatMap((parsed) => [...parsed].flatMap(({ document }) => document ?? []));
  const objects = documents.flatMap((document) => [...flatten(document.value)].map(({ value }) => objectAt(value)));
  const secrets = new Map(objects.filter((one) => isSecret(typeOf(one))).map((secret) => [keyOf(secret), secret]));

  function unmasked(value: Json): Json {
    if (!isJsonObject(value)) return value;
    const listed = itemsOfList(value);
    if (listed) {
      const items = listed.map(unmasked);
      return items.every((item, i) => item === listed[i]) ? value : { ...value, items };
    }
    const before = isSecret(typeOf(value)) ? secrets.get(keyOf(value)) : undefined;
    return before ? withValuesOf(value, before) : value;
  }
  return files.map((file) => {
    if (!file.content.includes(mask)) return file;
    const edits = [...(parseFiles([file])[0] ?? [])].flatMap(({ piece: { start, text }, document }) => {
      const whole = document && unmasked(document.value);
      if (whole === undefined || whole === document?.value) return [];
      const marker = /^\uFEFF?---/.test(text) ? "---\n" : "";
      return { start, end: start + text.length, text: marker + printDocument(whole) + commentedOutBelow(text) };
    });
    return { ...file, content: withEdits(file.content, edits) };
  });
}
