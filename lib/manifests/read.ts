import { isJsonObject } from "@/lib/kube/json";
import type { Finding } from "@/lib/plan/finding";
import { parseFiles, type Document } from "./documents";
import { identityFaults } from "./identity";
import { limits, pastLimit, whyTooLarge } from "./limits";
import { flatten, type Item } from "./lists";
import { placeIn, type Manifest, type ManifestFile } from "./manifest";
import { asWritten } from "./server-fields";

/** The manifest that an item of a document is, or the reasons why it is none. */
export function readItem(document: Document, { value, path }: Item): Manifest | Finding[] {
  const { file } = document;
  const lineOf: Manifest["lineOf"] = (rest) => document.lineOf([...path, ...rest]);
  const faults = identityFaults(value, file);
  if (faults.length > 0 || !isJsonObject(value)) {
    return faults.map(({ code, message, path }) => ({
      code,
      severity: "blocker",
      message,
      ...placeIn(file, lineOf(path)),
    }));
  }
  const object = asWritten(value);
  const message = whyTooLarge(object);
  if (message)
    return [
      {
        code: "too-large",
        severity: "blocker",
        message,
        ...placeIn(file, path.length === 0 ? document.line : lineOf([])),
      },
    ];
  return {
    object,
    ...(file ? { file } : {}),
    get line() {
      return path.length === 0 ? document.line : lineOf([]);
    },
    lineOf,
    endsAtComment: (rest) => document.endsAtComment([...path, ...rest]),
  };
}

/** Every object in the files that can be addressed, and blockers for all else. Throws `too-large` past a limit. */
export function readManifests(files: ManifestFile[]): { manifests: Manifest[]; findings: Finding[] } {
  const manifests: Manifest[] = [];
  const findings: Finding[] = [];
  let objects = 0;
  for (const pieces of parseFiles(files)) {
    for (const { document, findings: unreadable } of pieces) {
      findings.push(...unreadable);
      if (!document || document.value === null) continue;
      for (const item of flatten(document.value)) {
        if (++objects > limits.objects) throw pastLimit("objects");
        const read = readItem(document, item);
        if (Array.isArray(read)) findings.push(...read);
        else manifests.push(read);
      }
    }
  }
  return { manifests, findings };
}
