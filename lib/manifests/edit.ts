import { withField } from "@/lib/kube/field-path";
import { type Json, type JsonObject, objectsAt, textAt } from "@/lib/kube/json";
import { nameOf } from "@/lib/kube/metadata";
import { groupOf, isKind, targetKey, typeOf } from "@/lib/kube/target";
import { withMetadata } from "@/lib/plan/attempt";
import type { Fix, RenamePort } from "@/lib/plan/finding";
import { type Document, flatten, parseFiles } from "./documents";
import { type ManifestFile, type SourcePath, withEdits } from "@/lib/kube/manifest";
import {
  containerPortNames,
  linkedTo,
  place,
  type Placed,
  policyPorts,
  type PortUse,
  portUsersByName,
  probePorts,
  servicePorts,
} from "./ports";
import { printDocument, printManifests } from "./print";
import { readItem } from "./read";

type Editable = Placed & { fileIndex: number; document: Document; path: SourcePath };

function editablesIn(document: Document, fileIndex: number, namespace: string): Editable[] {
  return Array.from(flatten(document.value)).flatMap((item) => {
    const manifest = readItem(document, item);
    if (Array.isArray(manifest)) return [];
    return { ...place(manifest, namespace), fileIndex, document, path: item.path };
  });
}

/** One for each field, with the `path` of that field. */
function fieldsToRename(objects: Editable[], fix: RenamePort): Editable[] {
  const users = portUsersByName(objects).get(fix.from);
  const workload = users?.workloads.find(({ target }) => targetKey(target) === targetKey(fix.workload));
  if (!users || !workload) return [];
  const { workloads, services } = linkedTo(workload, users);
  if (workloads.some(({ object }) => containerPortNames(object).some(({ value }) => value === fix.to))) return [];
  const usesIn = (item: Editable): PortUse[] => {
    if (workloads.includes(item)) return [...containerPortNames(item.object), ...probePorts(item.object)];
    return services.includes(item)
      ? servicePorts(item, "targetPort")
      : workloads.flatMap((one) => policyPorts(item, one));
  };
  return objects.flatMap((item) =>
    usesIn(item).flatMap(({ path, value }) => (value === fix.from ? { ...item, path: [...item.path, ...path] } : [])),
  );
}

/** Changes only the characters of the names. A fix that no longer fits the text changes nothing. */
function renamePort(files: ManifestFile[], fix: RenamePort): ManifestFile[] {
  const objects = parseFiles(files).flatMap((parsed, i) =>
    [...parsed].flatMap(({ document }) => (document ? editablesIn(document, i, fix.defaultNamespace) : [])),
  );
  const fields = fieldsToRename(objects, fix);
  return files.map(({ path, content }, i) => {
    const own = fields.filter(({ fileIndex }) => fileIndex === i);
    const renamed = own.flatMap((one) => one.document.rangeOf(one.path) ?? []).map((at) => ({ ...at, text: fix.to }));
    // Another field that takes its value from the name's anchor keeps the value that it had.
    const aliases = own.flatMap((one) => one.document.aliasesOf(one.path));
    const kept = aliases.map((at) => ({ ...at, text: JSON.stringify(fix.from) }));
    // Through an alias, several fields can be written in one place.
    return { path, content: withEdits(content, [...renamed, ...kept]) };
  });
}

/** In a file of its own, since the others may be JSON, or be generated and uploaded again. */
export function addNamespace(files: ManifestFile[], name: string): ManifestFile[] {
  const content = printManifests([{ apiVersion: "v1", kind: "Namespace", metadata: { name } }]);
  if (files.some((file) => file.content === content)) return files;
  const taken = new Set(files.map((file) => file.path));
  let path = "namespace.yaml";
  for (let n = 2; taken.has(path); n++) path = `namespace-${n}.yaml`;
  return [...files, { path, content }];
}

export function applyFix(files: ManifestFile[], fix: Fix): ManifestFile[] {
  return fix.type === "add-namespace" ? addNamespace(files, fix.name) : renamePort(files, fix);
}

/** The same text without these Namespaces. A List that holds one is printed anew. */
export function withoutNamespaces(files: ManifestFile[], names: string[]): ManifestFile[] {
  if (names.length === 0) return files;
  const stays = (value: Json): boolean =>
    textAt(value, "apiVersion") !== "v1" ||
    textAt(value, "kind") !== "Namespace" ||
    !names.includes(textAt(value, "metadata", "name") ?? "");
  const parsed = parseFiles(files);
  return files.flatMap(({ path, content }, i) => {
    let [result, copied] = ["", 0];
    for (const { piece, document } of parsed[i] ?? []) {
      const values = document ? Array.from(flatten(document.value), ({ value }) => value) : [];
      if (values.every(stays)) continue;
      const rest = values.filter(stays).map((value) => `---\n${printDocument(value)}`);
      result += content.slice(copied, piece.start);
      // Among JSON objects that follow one another, YAML needs a line of its own and a marker on each side.
      if (rest.length > 0) result += `${/(^|\n)$/.test(result) ? "" : "\n"}${rest.join("")}---\n`;
      copied = piece.start + piece.text.length;
    }
    result += content.slice(copied);
    return copied > 0 && result.trim() === "" ? [] : { path, content: result };
  });
}

/**
 * The object as it would be written for another namespace: its own namespace, the Namespace itself, and the accounts
 * that a binding names. Text that merely mentions the namespace, such as a host name, stays.
 */
export function moveToNamespace(object: JsonObject, from: string, to: string): JsonObject {
  const typed = typeOf(object);
  if (isKind(typed, "", "Namespace")) return nameOf(object) === from ? withMetadata(object, { name: to }) : object;
  const moved = textAt(object, "metadata", "namespace") === from ? withMetadata(object, { namespace: to }) : object;
  const subjects = groupOf(typed) === "rbac.authorization.k8s.io" ? objectsAt(object, "subjects") : [];
  if (subjects.length === 0) return moved;
  const movedSubjects = subjects.map((subject) =>
    subject.namespace === from ? { ...subject, namespace: to } : subject,
  );
  return withField(moved, ["subjects"], movedSubjects);
}
