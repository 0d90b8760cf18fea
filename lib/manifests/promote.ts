/**
 * A promotion of manifests. Objects are matched by kind, namespace and name, whichever file they are in, and merged
 * field by field. The result is written into the target's files, of which all else stays as it is.
 */
import { distance, promote, promoteMasked, swapMasks, type Parting, type Versions } from "@/lib/diff/promote";
import { withField } from "@/lib/kube/field-path";
import { type Json, jsonEqual, type JsonObject, objectAt, textAt } from "@/lib/kube/json";
import { type Edit, type ManifestFile, withEdits } from "@/lib/kube/manifest";
import { changedMask, isSecret, mask } from "@/lib/kube/masking";
import { nameOf } from "@/lib/kube/metadata";
import { groupOf, typeOf } from "@/lib/kube/target";
import { namePrefixOf } from "@/lib/plan/hooks";
import { chooserFor, exists, joinPartings, partingsOf, type Partings, type Settlements } from "@/lib/plan/promotion";
import { flatten, itemsOfList, parseFiles, readDocuments } from "./documents";
import { moveToNamespace } from "./edit";
import { readItem } from "./read";
import { rewriteDocument } from "./rewrite";
import { foldStringData } from "./secrets";
import type { Piece } from "./split";

/** `from` and `to` are the namespaces of the two stacks. `scaled` are replica counts that count as the target's manifests'. */
export type Terms = {
  from: string;
  to: string;
  copiesSecrets: boolean;
  settlements: Settlements;
  scaled?: Map<string, number>;
};

/** `copied` are the Secrets that get values of the source's, and `withheld` those to which it has added some in vain. */
export type PromotedManifests = Partings & { files: ManifestFile[]; copied: string[]; withheld: string[] };

/** One document of a file, with its objects by their subjects. */
type Written = { file: number; piece: Piece; value: Json; objects: Map<string, JsonObject> };

/** Names an object among those of a stack in `namespace`. The group is left off where it is Kubernetes' own. */
export function subjectOf(object: JsonObject, namespace: string): string {
  const typed = typeOf(object);
  const group = groupOf(typed);
  const kind = /^[^.]*$|^(networking|rbac\.authorization)\.k8s\.io$/.test(group)
    ? typed.kind
    : `${typed.kind}.${group}`;
  const own = textAt(object, "metadata", "namespace");
  return [kind, own !== namespace && own, nameOf(object)].filter(Boolean).join("/");
}

function documentsOf(files: ManifestFile[], from: string, to: string): Written[] {
  return parseFiles(files).flatMap((parsed, file) =>
    [...parsed].flatMap(({ piece, document }) => {
      if (!document) return [];
      const manifests = [...flatten(document.value)].map((item) => readItem(document, item));
      const objects = manifests.flatMap((read) =>
        Array.isArray(read) ? [] : [moveToNamespace(read.object, from, to)],
      );
      return {
        file,
        piece,
        value: document.value,
        objects: new Map(objects.map((one) => [subjectOf(one, to), one] as const)),
      };
    }),
  );
}

const namespaceAt = ["metadata", "namespace"];

/** Without what only tells two ways of writing the same object apart. */
function comparable(object: JsonObject): JsonObject {
  return withField(isSecret(typeOf(object)) ? foldStringData(object) : object, namespaceAt, undefined);
}

function objectsIn(documents: Written[]): Map<string, JsonObject> {
  return new Map(documents.flatMap(({ objects }) => [...objects].map(([key, one]) => [key, comparable(one)] as const)));
}

type Outcome = { merged?: JsonObject; kept?: Parting[]; conflicts?: Parting[]; secret?: "copied" | "withheld" };
type Three = Partial<Versions<JsonObject>>;

function presenceOf({ base, source, target }: Three): Parting[] {
  return [{ at: [], base: base && exists, source: source && exists, target: target && exists }];
}

/** For an object that the source or the target lacks. */
function mergeWhole(subject: string, versions: Three, { settlements }: Terms): Outcome {
  const { base, source, target } = versions;
  if (jsonEqual(base, source)) return { merged: target, kept: presenceOf(versions) };
  if (jsonEqual(base, target)) return { merged: source };
  return { merged: settlements.get(subject) === "source" ? source : target, conflicts: presenceOf(versions) };
}

function mergeSecret(subject: string, versions: Three, terms: Terms): Outcome {
  const { base, source, target } = versions;
  const choose = chooserFor(subject, terms.settlements);
  if (terms.copiesSecrets) {
    if (!source) return mergeWhole(subject, versions, terms);
    if (!target) return { merged: source, secret: "copied" };
    const { merged, ...partings } = promoteMasked({ base: base ?? {}, source, target }, choose, true);
    return { ...partings, merged: objectAt(swapMasks(merged, changedMask, mask)), secret: "copied" };
  }
  const isNew = (key: string): boolean => [base, target].every((one) => !Object.hasOwn(objectAt(one, "data"), key));
  const secret = Object.keys(objectAt(source, "data")).some(isNew) ? "withheld" : undefined;
  if (!source || !target) return { merged: target, kept: presenceOf(versions), secret };
  return { merged: target, kept: promoteMasked({ base: source, source, target }, choose, false).kept, secret };
}

function mergeObject(subject: string, versions: Three, terms: Terms): Outcome {
  const { base = {}, source, target } = versions;
  if (isSecret(typeOf(source ?? target ?? {}))) return mergeSecret(subject, versions, terms);
  if (!source || !target) return mergeWhole(subject, versions, terms);
  return promote({ base, source, target }, chooserFor(subject, terms.settlements));
}

function readOne(content: string): Json | undefined {
  const { documents, findings } = readDocuments({ path: "", content });
  return findings.length === 0 && documents.length === 1 ? documents[0]?.value : undefined;
}

/** The document's text with these objects in the place of its own. */
function textOf({ piece, value, objects }: Written, merged: Map<string, JsonObject | undefined>): string {
  const items = [...objects].flatMap(([subject, own]): JsonObject[] => {
    const object = merged.get(subject);
    if (!object) return [];
    const placed = withField(object, namespaceAt, textAt(own, ...namespaceAt));
    const chosen = jsonEqual(object, comparable(own)) ? own : placed;
    return [namePrefixOf(chosen) ? withField(chosen, ["metadata", "name"], undefined) : chosen];
  });
  const [first] = items;
  if (!first) return "";
  const wanted = itemsOfList(value) ? { apiVersion: "v1", kind: "List", items } : first;
  // Among JSON objects that follow one another, only JSON can stand.
  return rewriteDocument(piece.text, value, wanted, readOne);
}

function appended(content: string, texts: string[]): string {
  return texts.reduce((before, text) => {
    const own = text.replace(/^\uFEFF/, "");
    if (before.trim() === "") return own;
    return `${before.endsWith("\n") ? before : `${before}\n`}${/^---\s/.test(own) ? "" : "---\n"}${own}`;
  }, content);
}

function editedFiles(
  files: ManifestFile[],
  own: Written[],
  merged: Map<string, JsonObject | undefined>,
): ManifestFile[] {
  const edits = files.map((): Edit[] => []);
  for (const document of own) {
    if ([...document.objects].every(([subject, one]) => jsonEqual(comparable(one), merged.get(subject)))) continue;
    const { start, text } = document.piece;
    edits[document.file]?.push({ start, end: start + text.length, text: textOf(document, merged) });
  }
  return files
    .map(({ path, content }, i) => ({ path, content: withEdits(content, edits[i] ?? []) }))
    .filter(({ content }, i) => content.trim() !== "" || content === files[i]?.content);
}

/** New objects come with their comments, into the file of the same name. A stack that is one text stays one. */
function withAdded(files: ManifestFile[], added: ManifestFile[]): ManifestFile[] {
  const all = files.map((file) => ({ ...file }));
  const isOneText = files.length === 1 && files[0]?.path === "";
  const unnamed = files.length > 0 && files.every(({ path }) => path !== "") ? "promoted.yaml" : "";
  for (const { path: given, content } of added) {
    const path = isOneText ? "" : given || unnamed;
    const file = all.find((one) => one.path === path);
    if (file) file.content = appended(file.content, [content]);
    else all.push({ path, content });
  }
  return all;
}

/** All three are a revision's files, and so have their Secrets masked. A target that does not exist has none, and no base. */
export function promoteManifests(files: Versions<ManifestFile[]>, terms: Terms): PromotedManifests {
  const { from, to, settlements } = terms;
  const [ofSource, ofTarget] = [documentsOf(files.source, from, to), documentsOf(files.target, to, to)];
  const [base, source, target] = [
    objectsIn(documentsOf(files.base, from, to)),
    objectsIn(ofSource),
    objectsIn(ofTarget),
  ];
  for (const [subject, count] of terms.scaled ?? []) {
    const object = target.get(subject);
    if (object) target.set(subject, withField(object, ["spec", "replicas"], count));
  }
  const outcomes = [...new Set([...target.keys(), ...source.keys()])].map((subject) => {
    const versions = { base: base.get(subject), source: source.get(subject), target: target.get(subject) };
    return { subject, ...mergeObject(subject, versions, terms) };
  });
  const merged = new Map(outcomes.map(({ subject, merged }) => [subject, merged]));
  const fresh = new Map([...merged].filter(([subject]) => !target.has(subject)));
  const added = ofSource
    .map((document) => ({ path: files.source[document.file]?.path ?? "", content: textOf(document, fresh) }))
    .filter(({ content }) => content !== "");
  const secrets = (fate: Outcome["secret"]): string[] =>
    outcomes.filter(({ secret }) => secret === fate).map(({ subject }) => subject);
  return {
    ...joinPartings(outcomes.map(({ subject, ...outcome }) => partingsOf(subject, outcome, settlements))),
    files: withAdded(editedFiles(files.target, ofTarget, merged), added),
    copied: secrets("copied"),
    withheld: secrets("withheld"),
  };
}

/** In how many places each of the source's revisions differs from the target. */
export function distanceBetween(source: ManifestFile[], target: ManifestFile[], from: string, to: string): number {
  const [one, other] = [objectsIn(documentsOf(source, from, to)), objectsIn(documentsOf(target, to, to))];
  return [...new Set([...one.keys(), ...other.keys()])].reduce((sum, subject) => {
    const [ours, theirs] = [one.get(subject), other.get(subject)];
    return sum + (ours && theirs ? distance(ours, theirs) : 1);
  }, 0);
}
