import { toBase64 } from "@exodus/bytes/base64.js";
import { isJsonObject, objectAt, textAt, type Json, type JsonObject } from "@/lib/kube/json";
import { mask, maskSecret } from "@/lib/kube/masking";
import { parseFiles, type Parsed } from "./documents";
import { itemsOfList } from "./lists";
import type { ManifestFile } from "./manifest";
import { printDocument } from "./print";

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
function looksLikeSecret(value: Json): value is JsonObject {
  const isCustom = /^[^/]*\.[^/]*\/./.test(textAt(value, "apiVersion") ?? "");
  return /^secrets?$/i.test(textAt(value, "kind")?.trim() ?? "") && !isCustom;
}

function holdsSecret(value: Json): boolean {
  return looksLikeSecret(value) || ((Array.isArray(value) ? value : itemsOfList(value))?.some(holdsSecret) ?? false);
}

function masked(value: Json): Json {
  if (Array.isArray(value)) return value.map(masked);
  if (looksLikeSecret(value)) {
    // A field that a Secret does not have is a misspelt `stringData`, or a place to keep anchors.
    const strays = Object.keys(value).filter((key) => !secretFields.includes(key));
    const empty = ["data", "stringData"].filter((key) => value[key] === null);
    const entries = [...strays.map((key) => [key, mask]), ...empty.map((key) => [key, null])];
    return { ...maskSecret(value), ...Object.fromEntries(entries) };
  }
  // A list's other fields are not read, and may hold the anchors of its Secrets.
  const items = itemsOfList(value);
  return items ? { apiVersion: "v1", kind: "List", items: items.map(masked) } : value;
}

function maskContent(content: string, parsed: Parsed[]): string {
  const isTouched = parsed.map(({ document }) => !document || holdsSecret(document.value));
  let [result, copied] = ["", 0];
  for (const [i, { piece, document }] of parsed.entries()) {
    const hasMarker = /^\uFEFF?---/.test(piece.text);
    // JSON objects may follow one another without a marker. YAML may not.
    const needsMarker = !hasMarker && i > 0 && (isTouched[i] || isTouched[i - 1]);
    result += content.slice(copied, piece.start) + (needsMarker ? "\n---\n" : "");
    if (!isTouched[i]) result += piece.text;
    else if (document) result += (hasMarker ? "---\n" : "") + printDocument(masked(document.value));
    copied = piece.start + piece.text.length;
  }
  return result + content.slice(copied);
}

/** The same text, but a document that holds a Secret is printed anew with masks, and an unreadable one is left out. */
export function maskFiles(files: ManifestFile[]): ManifestFile[] {
  const parsed = parseFiles(files);
  return files.map(({ path, content }, i) => ({ path, content: maskContent(content, parsed[i] ?? []) }));
}
