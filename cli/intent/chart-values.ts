/** Makes one text of a command line's values, and finds the way back from a line of it to what the user wrote. */
import { readText } from "@/cli/files";
import { isJsonObject, type Json, type JsonObject } from "@/lib/kube/json";
import type { ManifestFile } from "@/lib/kube/manifest";
import { printDocument } from "@/lib/manifests/print";
import type { Finding } from "@/lib/plan/finding";
import { isProblem, Problem } from "@/lib/plan/problem";
import { linesOfValues, readValues } from "@/lib/values/read";
import { assign, type Assignment, readAssignments } from "@/lib/values/set";
import { mergeValues, printValuePath, valueAtPath, type ValuePath } from "@/lib/values/values";

type Place = Pick<Finding, "file" | "line">;
export type GivenValues = { text?: string; placeOf(line: number | undefined): Place };
type Layer = { file: ManifestFile; values: JsonObject };
type Setting = Assignment & { flag: string };

export async function fileOf(path: string): Promise<ManifestFile> {
  if (path === "") throw new Problem("invalid-input", "A values file's path is empty.");
  const content = await readText(path);
  // What failed earlier in a pipeline usually gives no output.
  if (path === "-" && content === "") throw new Problem("invalid-input", "The standard input is empty.");
  return { path: path === "-" ? "(stdin)" : path, content };
}

function layerOf(file: ManifestFile): Layer {
  const { values, findings } = readValues(file);
  if (findings[0]) throw new Problem("blocked", findings[0].message, findings);
  return { file, values };
}

function naming<Result>(flag: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw isProblem(error) ? new Problem(error.code, `${flag}: ${error.message}`) : error;
  }
}

function settingsOf(flag: "--set" | "--set-string", words: string[]): Setting[] {
  const asText = flag === "--set-string";
  return words
    .flatMap((word) => naming(flag, () => readAssignments(word, { asText })))
    .map((one) => ({ ...one, flag }));
}

function pathsIn(value: Json | undefined, path: ValuePath = []): ValuePath[] {
  const entries = Array.isArray(value) ? [...value.entries()] : Object.entries(isJsonObject(value) ? value : {});
  return entries.flatMap(([part, inner]) => [[...path, part], ...pathsIn(inner, [...path, part])]);
}

/** For each line of printed values, the deepest path that starts on it. */
function pathsByLine(content: string, values: JsonObject): Map<number | undefined, ValuePath | undefined> {
  const paths = pathsIn(values);
  return new Map(linesOfValues({ path: "", content }, paths).map((line, i) => [line, paths[i]]));
}

function originOf(path: ValuePath, layers: Layer[], settings: Setting[]): Place {
  const leads = (one: ValuePath, other: ValuePath): boolean => one.every((part, i) => part === other[i]);
  const replaced = settings.findLast((setting) => leads(setting.path, path));
  const layer = replaced ? undefined : layers.findLast(({ values }) => valueAtPath(values, path) !== undefined);
  if (layer) return { file: layer.file.path, line: linesOfValues(layer.file, [path])[0] };
  const setting = replaced ?? settings.findLast((each) => leads(path, each.path));
  return setting ? { file: `${setting.flag} ${printValuePath(setting.path)}` } : {};
}

/** In Helm's order, whatever that of the flags: the files, then --set, then --set-string. */
export async function givenValues(paths: string[], set: string[], setString: string[]): Promise<GivenValues> {
  const files: ManifestFile[] = [];
  for (const path of paths.flatMap((each) => each.split(","))) files.push(await fileOf(path));
  return layeredValues(files, [...settingsOf("--set", set), ...settingsOf("--set-string", setString)]);
}

/** Later ones win. One file alone stays as it was typed. */
export function layeredValues(files: ManifestFile[], settings: Setting[] = []): GivenValues {
  const [only] = files;
  if (settings.length === 0 && files.length <= 1)
    return { text: only?.content, placeOf: (line) => (only ? { file: only.path, line } : {}) };

  const layers = files.map(layerOf);
  const values = settings.reduce(
    (before, setting) => naming(setting.flag, () => assign(before, setting)),
    mergeValues(layers.map((layer) => layer.values)),
  );
  const text = printDocument(values);
  let byLine: ReturnType<typeof pathsByLine> | undefined;
  return {
    text,
    placeOf(line) {
      const path = (byLine ??= pathsByLine(text, values)).get(line);
      return path ? originOf(path, layers, settings) : {};
    },
  };
}
