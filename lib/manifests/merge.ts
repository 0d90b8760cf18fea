import { diff3Merge } from "node-diff3";
import type { ManifestFile } from "./manifest";

/** Where both changed the same lines, `text` has both versions between the markers that Git uses. */
export type MergedText = { text: string; conflicts: number };

const markers = { start: "<<<<<<< yours", middle: "=======", end: ">>>>>>> theirs" };

// The editor turns each CRLF into LF, which must not count as a change of every line.
const linesOf = (text: string): string[] => text.split(/\r?\n/);

const keyOf = (line = ""): string => /^[^:]*:/.exec(line)?.[0] ?? line;

// Each place is compared with each line.
const mostLinesAligned = 1_000;

/**
 * diff3 takes changes of neighbouring lines for a conflict, but in YAML those are most often two fields. They are
 * merged if `one` only changed values, and the same keys stand in just one place of `other`, which may have added lines.
 */
function lineByLine(base: string[], one: string[], other: string[]): string[] | undefined {
  if (base.length === 0 || one.length !== base.length || other.length > mostLinesAligned) return undefined;
  const keys = base.map(keyOf);
  const hasKeysAt = (lines: string[], start: number): boolean =>
    keys.every((key, i) => keyOf(lines[start + i]) === key);
  const [start, second] = [...other.keys()].filter((at) => at + base.length <= other.length && hasKeysAt(other, at));
  if (!hasKeysAt(one, 0) || start === undefined || second !== undefined) return undefined;
  const merged = base.map((line, i) => {
    const theirs = other[start + i];
    if (one[i] === line) return theirs;
    return theirs === line || theirs === one[i] ? one[i] : undefined;
  });
  return merged.every((line) => line !== undefined) ? other.toSpliced(start, base.length, ...merged) : undefined;
}

/** Makes the edit that led from `base` to `yours` once more, on `theirs`. */
export function mergeText(base: string, yours: string, theirs: string): MergedText {
  if (theirs === base || theirs === yours) return { text: yours, conflicts: 0 };
  if (yours === base) return { text: theirs, conflicts: 0 };
  let conflicts = 0;
  const lines = diff3Merge(linesOf(yours), linesOf(base), linesOf(theirs)).flatMap(({ ok, conflict }) => {
    if (!conflict) return ok;
    const merged = lineByLine(conflict.o, conflict.a, conflict.b) ?? lineByLine(conflict.o, conflict.b, conflict.a);
    if (merged) return merged;
    conflicts++;
    return [markers.start, ...conflict.a, markers.middle, ...conflict.b, markers.end];
  });
  return { text: lines.join("\n"), conflicts };
}

/** The same for files, by their paths. A file that one side removed counts as emptied by it. */
export function mergeFiles(
  base: ManifestFile[],
  yours: ManifestFile[],
  theirs: ManifestFile[],
): { files: ManifestFile[]; conflicted: string[] } {
  const byPath = (files: ManifestFile[]): Map<string, string> => {
    const contents = new Map<string, string>();
    // The API takes several files of one path.
    for (const { path, content } of files)
      contents.set(path, contents.has(path) ? `${contents.get(path)}\n---\n${content}` : content);
    return contents;
  };
  const [was, ours, others] = [byPath(base), byPath(yours), byPath(theirs)];
  const merged = [...new Set([...ours.keys(), ...others.keys()])]
    .map((path) => ({ path, ...mergeText(was.get(path) ?? "", ours.get(path) ?? "", others.get(path) ?? "") }))
    .filter(({ path, text }) => text !== "" || (ours.has(path) && others.has(path)));
  return {
    files: merged.map(({ path, text }) => ({ path, content: text })),
    conflicted: merged.filter(({ conflicts }) => conflicts > 0).map(({ path }) => path),
  };
}

/** The lines, counted from 1, on which a conflict begins that nobody has settled yet. */
export function conflictLines(text: string): number[] {
  if (!text.includes(markers.start)) return [];
  return linesOf(text).flatMap((line, i) => (line === markers.start ? [i + 1] : []));
}
