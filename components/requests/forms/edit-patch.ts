import { mergeEdit } from "@/lib/diff/carry-over";
import type { IntentOf } from "@/lib/intents/intent";
import { withField } from "@/lib/kube/field-path";
import { dig, isJsonObject, member, objectAt, textAt, type JsonObject } from "@/lib/kube/json";
import { withLineEndsOf, withLineFeeds } from "@/lib/kube/line-breaks";
import { isSecret, mask } from "@/lib/kube/masking";
import { applyMergePatch, mergePatchBetween } from "@/lib/kube/patch";
import { resourceVersionOf, withoutServerFields } from "@/lib/kube/metadata";
import { isKind, typeOf } from "@/lib/kube/target";
import { commentIssues } from "@/lib/manifests/check";
import { readDocuments, type Document } from "@/lib/manifests/documents";
import { withMasksAsText } from "@/lib/manifests/secrets";
import { printToTypeOver } from "@/lib/manifests/print";
import { withMetadata } from "@/lib/plan/attempt";
import { isProblem } from "@/lib/plan/problem";

type EditFault = { message: string; line?: number };
export type Edit = { patch?: JsonObject; base?: JsonObject; fault?: EditFault; warnings?: Required<EditFault>[] };

export function objectIn(content: string): { object: JsonObject; document: Document } | { fault: EditFault } {
  try {
    const { documents, findings } = readDocuments({ path: "", content });
    const [fault] = findings;
    if (fault) return { fault };
    const [first, second] = documents;
    if (first && !second && isJsonObject(first.value)) return { object: first.value, document: first };
    return { fault: { message: "An edit takes exactly one object.", line: second?.line } };
  } catch (error) {
    if (!isProblem(error)) throw error;
    return { fault: { message: error.message } };
  }
}

/** The keys of a ConfigMap whose values have carriage returns, which no editor in a browser keeps. */
export function keysWithCrlf(object: JsonObject): string[] {
  const data = isKind(typeOf(object), "", "ConfigMap") ? objectAt(object, "data") : {};
  return Object.keys(data).filter((key) => textAt(data, key)?.includes("\r"));
}

function withTexts(object: JsonObject, change: (text: string, key: string) => string): JsonObject {
  if (!isJsonObject(object.data)) return object;
  const entries = Object.entries(object.data);
  const data = entries.map(([key, value]) => [key, typeof value === "string" ? change(value, key) : value]);
  return { ...object, data: Object.fromEntries(data) };
}

/** A Secret always has `stringData`: it is where a new key goes, and deleting the section removes its keys. */
function withStringData(object: JsonObject): JsonObject {
  return isSecret(typeOf(object)) ? { ...object, stringData: object.stringData ?? {} } : object;
}

function editable(seen: JsonObject): JsonObject {
  return withStringData(objectAt(withMasksAsText(withoutServerFields(seen))));
}

/** The YAML that someone starts from. */
export function textToEdit(seen: JsonObject): string {
  return printToTypeOver(keysWithCrlf(seen).length > 0 ? withTexts(editable(seen), withLineFeeds) : editable(seen));
}

/** The YAML that asks for an earlier edit again. What others have done to the object since then stays. */
export function textOfEdit(seen: JsonObject, { patch, base }: Pick<IntentOf<"edit">, "patch" | "base">): string {
  if (isSecret(typeOf(seen))) {
    const { stringData, ...rest } = patch;
    const keys = Object.entries({ ...objectAt(patch, "data"), ...objectAt(stringData) });
    // A step that has not been submitted has its values in clear, and those are no base64.
    const typed = Object.entries(objectAt(stringData)).filter(([, value]) => value !== mask && value !== null);
    const data = keys.map(([key, value]) => [key, dig(patch, "data", key) ?? value]);
    const moved = typed.map(([key]) => [key, null]);
    const patched = applyMergePatch(
      seen,
      keys.length > 0 ? { ...rest, data: Object.fromEntries([...data, ...moved]) } : rest,
    );
    return textToEdit({ ...patched, stringData: Object.fromEntries(typed) });
  }
  const before = base ? withoutServerFields(base) : seen;
  return textToEdit(mergeEdit(before, applyMergePatch(before, patch), seen).object);
}

/** In an amendment, a mask that is left where the earlier patch had one stands for that patch's value, and so is sent. */
function withAskedMasks(patch: JsonObject, edited: JsonObject, asked: JsonObject): JsonObject {
  const values = Object.entries({ ...objectAt(asked, "stringData"), ...objectAt(asked, "data") });
  const paths = [
    ...values.flatMap(([key, value]) => (value === mask ? [["stringData", key]] : [])),
    ...Object.keys(objectAt(asked, "metadata", "annotations")).map((key) => ["metadata", "annotations", key]),
  ];
  return paths.filter((at) => dig(edited, ...at) === mask).reduce((all, at) => withField(all, at, mask), patch);
}

/** As much of an object as a merge patch replaces. */
function partPatched(object: JsonObject, patch: JsonObject): JsonObject {
  const entries = Object.entries(patch).map(([key, change]) => {
    const value = member(object, key);
    return [key, isJsonObject(change) && isJsonObject(value) ? partPatched(value, change) : value];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** The `base` of a request that patches the object that was seen. */
export function baseFor(seen: JsonObject, patch: JsonObject): JsonObject {
  const part = partPatched(seen, patch);
  if (!isSecret(typeOf(seen))) return part;
  return withMetadata({ ...part, data: objectAt(seen, "data") }, { resourceVersion: resourceVersionOf(seen) });
}

/** From the object that was seen to the YAML that was typed. An untouched mask is not in the patch, unless `asked` has it. */
export function editOf(seen: JsonObject, typed: string, keepsCrlf: boolean, asked: JsonObject = {}): Edit {
  const read = objectIn(typed);
  if ("fault" in read) return read;
  const originals = keysWithCrlf(seen).map((key) => textAt(seen, "data", key) ?? "");
  function restore(text: string, key: string): string {
    const renamed = (): string | undefined => originals.find((each) => withLineFeeds(each) === text);
    return withLineEndsOf(textAt(seen, "data", key) ?? renamed() ?? "", text);
  }
  const edited = keepsCrlf && originals.length > 0 ? withTexts(read.object, restore) : read.object;
  const patch = withAskedMasks(mergePatchBetween(editable(seen), withStringData(edited)), edited, asked);
  // The server gets only the patch, and cannot see how a value was written.
  const issues = isSecret(typeOf(seen)) ? commentIssues(read.object, read.document) : [];
  const warnings = issues.map(({ path, message }) => ({ line: read.document.lineOf(path), message }));
  return { patch, base: baseFor(seen, patch), warnings };
}
