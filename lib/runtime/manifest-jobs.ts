import { readIndex } from "@/lib/charts/repository-index";
import { selectsItem } from "@/lib/kube/field-path";
import { type Json, type JsonObject, member, stringifyJson } from "@/lib/kube/json";
import { checkManifests } from "@/lib/manifests/check";
import { withoutNamespaces } from "@/lib/manifests/edit";
import type { Manifest, ManifestFile, SourcePath } from "@/lib/kube/manifest";
import { mergeFiles } from "@/lib/manifests/merge";
import { distanceBetween, promoteManifests, type PromotedManifests, type Terms } from "@/lib/manifests/promote";
import { readManifests } from "@/lib/manifests/read";
import { maskFiles, masksAsText, unmaskFiles } from "@/lib/manifests/secrets";
import type { Finding } from "@/lib/plan/finding";
import { maskValues } from "@/lib/values/masks";
import { rewriteValues } from "@/lib/values/promote";
import { linesOfValues, readValues } from "@/lib/values/read";
import type { ValuePath } from "@/lib/values/values";

/** The line of a value, and those of its members or items. It answers `lineOf` where the text is not to be parsed. */
export type LineTree = [line: number, inner?: Record<string, LineTree>];

function lineTreeOf({ object, lineOf }: Manifest): LineTree {
  function treeOf(value: Json | undefined, path: SourcePath): LineTree {
    if (typeof value !== "object" || value === null) return [lineOf(path)];
    const entries = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
    return [lineOf(path), Object.fromEntries(entries.map(([key, inner]) => [key, treeOf(inner, [...path, key])]))];
  }
  return treeOf(object, []);
}

export function lineIn([line, inner = {}]: LineTree, value: Json | undefined, [part, ...rest]: SourcePath): number {
  if (part === undefined) return line;
  const items = Array.isArray(value) ? value : [];
  const key = Array.isArray(part) ? items.findIndex((item) => selectsItem(part, item)) : part;
  const tree = Object.hasOwn(inner, key) ? inner[key] : undefined;
  return tree ? lineIn(tree, typeof key === "number" ? items[key] : member(value, key), rest) : line;
}

// The work on manifests' text that lib/runtime/manifest-thread.ts can hand to another thread. Taking a large value from
// a thread costs as much as parsing it, so objects travel as JSON, to be parsed one at a time.

const mostBlockers = 1_000;

type Read = { manifests: { object: string; lines: string; file?: string; line: number }[]; findings: Finding[] };

function asShown(files: ManifestFile[]): string {
  const texts = masksAsText(maskFiles(files)).map(({ path, content }) => [path, content.replaceAll("\r\n", "\n")]);
  return JSON.stringify(texts.toSorted());
}

export const jobs = {
  chartIndex: readIndex,

  /** With `checkIn`, the namespace of the objects that name none, they are checked too. */
  read(files: ManifestFile[], checkIn?: string): Read {
    const { manifests, findings } = readManifests(files);
    const checked = checkIn === undefined ? [] : checkManifests(manifests, { namespace: checkIn });
    let blockers = 0;
    return {
      findings: [...findings, ...checked].filter(
        ({ severity }) => severity !== "blocker" || ++blockers <= mostBlockers,
      ),
      manifests: manifests.map((manifest) => {
        const { object, file, line } = manifest;
        return { object: stringifyJson(object), lines: JSON.stringify(lineTreeOf(manifest)), file, line };
      }),
    };
  },

  /** What a chart has rendered, as Helm reads it. */
  readRendered(files: ManifestFile[]): { objects: { file: string; json: string }[]; findings: Finding[] } {
    const { manifests, findings } = readManifests(files, { lastKeyWins: true, dropsTags: true });
    const objects = manifests.map(({ file = "", object }) => ({ file, json: stringifyJson(object) }));
    return { objects, findings: findings.slice(0, mostBlockers) };
  },

  mask: (files: ManifestFile[], leftOut: string[] = []): ManifestFile[] => maskFiles(withoutNamespaces(files, leftOut)),

  unmask: unmaskFiles,

  /** Each as the editor shows it, or every Secret would count as edited. */
  merge: (base: ManifestFile[], yours: ManifestFile[], theirs: ManifestFile[]): ReturnType<typeof mergeFiles> =>
    mergeFiles(masksAsText(base), masksAsText(yours), masksAsText(theirs)),

  promote: (base: ManifestFile[], source: ManifestFile[], target: ManifestFile[], terms: Terms): PromotedManifests =>
    promoteManifests({ base, source, target }, terms),

  distance: distanceBetween,

  rewriteValues: ([{ content }]: [ManifestFile], values: JsonObject): string => rewriteValues(content, values),

  /** Whether the editor would show both alike, once they are stored. */
  same: (one: ManifestFile[], other: ManifestFile[]): boolean => asShown(one) === asShown(other),

  readValues([file]: [ManifestFile]): ReturnType<typeof readValues> {
    const { values, findings } = readValues(file);
    return { values, findings: findings.slice(0, mostBlockers) };
  },

  linesOfValues: ([file]: [ManifestFile], paths: ValuePath[]): number[] => linesOfValues(file, paths),

  maskValues: ([{ content }]: [ManifestFile], paths: ValuePath[]): string => maskValues(content, paths),
};

export type Jobs = typeof jobs;
export type Order = { job: keyof Jobs; args: unknown[] };
export type Outcome = { result: unknown } | { tooLarge: string };
