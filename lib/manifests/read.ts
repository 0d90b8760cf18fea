import { isJsonObject } from "@/lib/kube/json";
import type { Finding } from "@/lib/plan/finding";
import { parseFiles, type Document } from "./documents";
import { identityFaults } from "./identity";
import { limits, pastLimit } from "./limits";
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
  return {
    object: asWritten(value),
    ...(file ? { file } : {}),
    get line() {
      return path.length === 0 ? document.line : lineOf([]);
    },
    lineOf,
  };
}

/** Every object in the files that can be addressed, and blockers for all else. Throws `too-large` past a limit. */
export function* eachManifest(files: ManifestFile[]): Generator<Manifest | Finding[]> {
  let objects = 0;
  for (const pieces of parseFiles(files)) {
    for (const { document, findings } of pieces) {
      if (findings.length > 0) yield findings;
      if (!document || document.value === null) continue;
      for (const item of flatten(document.value)) {
        if (++objects > limits.objects) throw pastLimit("objects");
        yield readItem(document, item);
      }
    }
  }
}

export function sortOut(read: (Manifest | Finding[])[]): { manifests: Manifest[]; findings: Finding[] } {
  return {
    manifests: read.flatMap((one) => (Array.isArray(one) ? [] : one)),
    findings: read.flatMap((one) => (Array.isArray(one) ? one : [])),
  };
}

export function readManifests(files: ManifestFile[]): { manifests: Manifest[]; findings: Finding[] } {
  return sortOut([...eachManifest(files)]);
}
