/** What a chart is rendered from: its files, the values with their masks put back, and what it takes the place of. */
import type { Revision } from "@/lib/db/revisions";
import { filesOfChart, type ChartFiles } from "@/lib/helm/archive";
import { readRelease, type HelmRelease } from "@/lib/helm/releases";
import { shownSource, type ChartSource, type KeptValues } from "@/lib/intents/chart";
import { isJsonObject, jsonEqual, type JsonObject } from "@/lib/kube/json";
import type { ManifestFile } from "@/lib/kube/manifest";
import { mask } from "@/lib/kube/masking";
import type { ChartRecord, ChartSummary, ChartView } from "@/lib/plan/chart";
import { blockersOf, type Finding } from "@/lib/plan/finding";
import type { Draft } from "@/lib/plan/plan";
import type { Planning } from "@/lib/planning/preview/planning";
import type { StackApply } from "@/lib/planning/stacks/origin";
import { linesOfValuesOnThread, maskValuesOnThread, readValuesOnThread } from "@/lib/runtime/manifest-thread";
import { looksSecret, masksIn, unmaskValues } from "@/lib/values/masks";
import { likelyTypos } from "@/lib/values/typos";
import { leavesOf, mergeValues, printValuePath, valueAtPath, type ValuePath } from "@/lib/values/values";
import { ChartBlocked } from "./render";
import { maskedValuesOfRelease, mayBeSecret, secretsOfRelease, textOfChart, type Published } from "./secret-values";

/** A values file, or the request's own values, which come last. */
type Layer = { file: ManifestFile; values: JsonObject };

/** `release` is set where Helm installed it, and `record` where a revision of the stack did. */
export type Earlier = Pick<ChartRecord, "values" | "hidden"> & {
  shown: NonNullable<ChartView["earlier"]>;
  record?: ChartRecord;
  release?: HelmRelease;
};

export type Inputs = {
  summary: ChartSummary;
  archive: string;
  files: ChartFiles;
  published: Published;
  layers: Layer[];
  /** All layers together, in clear. */
  values: JsonObject;
  /** The values that the requester has not given, and may not know. */
  hidden: ValuePath[];
};

const ownFile = "values";

export async function earlierOf(
  { cluster }: Planning,
  { namespace, stack }: StackApply,
  newest: Revision | undefined,
  deletedAt: Date | undefined,
): Promise<Earlier | undefined> {
  if (newest?.chart) return earlierOfRecord(newest.chart);
  const release = await readRelease(cluster, namespace, stack);
  // The records of a release outlast the deletion of the stack that adopted it.
  if (!release || (deletedAt && new Date(release.updatedAt) < deletedAt)) return undefined;
  const shown = { ...release.chart, values: await maskedValuesOfRelease(release), valuesFiles: [] };
  return { release, shown, values: release.values, hidden: await secretsOfRelease(release) };
}

export function earlierOfRecord(record: ChartRecord): Earlier {
  const { source, commit, notes, ...shown } = record.shown;
  return { record, shown, values: record.values, hidden: record.hidden };
}

async function readLayer(file: ManifestFile): Promise<Layer> {
  const { values, findings } = await readValuesOnThread(file);
  if (blockersOf(findings).length > 0) throw new ChartBlocked(findings);
  return { file, values };
}

async function publishedOf(files: ChartFiles, source: ChartSource): Promise<Published> {
  const content = files.get("values.yaml")?.toString() ?? "";
  const { values: defaults } = await readValuesOnThread({ path: "values.yaml", content });
  return { defaults, text: textOfChart(files), isOwn: !("repository" in source) };
}

/** Puts each finding on the line that gives its value. */
export async function onTheirLines(layers: Layer[], found: [ValuePath, Finding][]): Promise<Finding[]> {
  const layerOf = (path: ValuePath): Layer | undefined =>
    layers.findLast(({ values }) => valueAtPath(values, path) !== undefined) ?? layers.at(-1);
  const placed = layers.map(async (layer) => {
    const own = found.filter(([path]) => layerOf(path) === layer);
    const paths = own.map(([path]) => path);
    const lines = own.length > 0 ? await linesOfValuesOnThread(layer.file, paths) : [];
    return own.map(([, finding], i) => ({ ...finding, file: layer.file.path, line: lines[i] }));
  });
  return (await Promise.all(placed)).flat();
}

/** The secrets that a version of a change was given. Its other masks stand for the stack's values, and go on doing so. */
export async function keptValuesOf(version: { intent: StackApply; plan: Pick<Draft, "stack"> }): Promise<KeptValues> {
  const { intent, plan } = version;
  const typed = await readLayer({ path: ownFile, content: intent.values ?? "" });
  const { values } = unmaskValues(typed.values, intent.kept);
  const hidden = plan.stack?.chart?.record.hidden ?? [];
  return { values, hidden: hidden.filter((path) => (valueAtPath(values, path) ?? mask) !== mask) };
}

export async function inputsOfRequest(intent: StackApply, earlier: Earlier | undefined): Promise<Inputs> {
  const { chart, pinned } = intent;
  if (!chart || !pinned?.chart) throw new Error("The chart was not pinned before planning.");
  const { archive, ...id } = pinned.chart;
  const files = await filesOfChart(pinned.chart);
  const [published, typed, ...fromGit] = await Promise.all([
    publishedOf(files, chart),
    readLayer({ path: ownFile, content: intent.values ?? "" }),
    ...pinned.files.map(readLayer),
  ]);
  const own = unmaskValues(typed.values, intent.kept, earlier);
  const layers = [...fromGit, typed];
  if (own.unknown.length > 0) {
    const findings = own.unknown.map((path): [ValuePath, Finding] => {
      const message = `${printValuePath(path)} is a mask, and the stack has no hidden value in that place for it to stand for. Write the value.`;
      return [path, { code: "masked-value", severity: "blocker", message }];
    });
    throw new ChartBlocked(await onTheirLines(layers, findings));
  }
  const values = mergeValues([...fromGit.map((layer) => layer.values), own.values]);
  // A value can be a template, so one that is laid over a file in Git could print that file's passwords.
  const ofGit = fromGit.length > 0 && leavesOf(own.values).length > 0 ? mayBeSecret(values, published) : [];
  const unseen = ofGit.filter(({ path }) => looksSecret(values, path) && valueAtPath(own.values, path) === undefined);
  const summary = { ...id, source: shownSource(chart), commit: pinned.commit };
  return {
    summary,
    archive,
    files,
    published,
    layers,
    values,
    hidden: [...own.hidden, ...unseen.map(({ path }) => path)],
  };
}

/** For a promotion: the chart and the values of another stack's revision. */
export async function inputsOfRecord({ shown, archive, values, hidden }: ChartRecord): Promise<Inputs> {
  const { values: content, valuesFiles, notes, ...summary } = shown;
  const files = await filesOfChart({ ...summary, archive });
  const layers = await Promise.all([...valuesFiles, { path: ownFile, content }].map(readLayer));
  return { summary, archive, files, published: await publishedOf(files, summary.source), layers, values, hidden };
}

export function typoWarnings({ layers, values, published }: Inputs): Promise<Finding[]> {
  const found = likelyTypos(values, published).map(({ path, meant }): [ValuePath, Finding] => {
    const message = `The chart has no value ${printValuePath(path)}, so this does nothing.${meant ? ` Did you mean ${meant}?` : ""}`;
    return [path, { code: "unknown-value", severity: "warning", message, path: printValuePath(path) }];
  });
  return onTheirLines(layers, found);
}

/** A later layer takes a value's place, or that of a list or a map around it. */
function isOverriddenIn(values: JsonObject, path: ValuePath): boolean {
  return path.some((_, i) => {
    const value = valueAtPath(values, path.slice(0, i + 1));
    return value !== undefined && !isJsonObject(value);
  });
}

/** Each layer's text with the secrets masked, and with them any password that a later layer overrides. */
export async function maskedLayers(
  { layers }: Inputs,
  secrets: ValuePath[],
): Promise<Pick<ChartView, "values" | "valuesFiles"> & Pick<ChartRecord, "hidden">> {
  const printed = new Set(secrets.map(printValuePath));
  const masked = layers.map(async ({ file, values: own }, i) => {
    const paths = leavesOf(own).flatMap(({ path, value }) => {
      const later = layers.slice(i + 1).map(({ values }) => values);
      const isOverridden = Boolean(value) && later.some((values) => isOverriddenIn(values, path));
      return printed.has(printValuePath(path)) || (isOverridden && looksSecret(own, path)) ? [path] : [];
    });
    return { ...file, content: await maskValuesOnThread(file.content, paths) };
  });
  const valuesFiles = await Promise.all(masked);
  const own = valuesFiles.pop() ?? { path: ownFile, content: "" };
  // A secret with an anchor is masked at its aliases too, and those masks have to keep their values.
  const aliases = secrets.length > 0 ? masksIn((await readValuesOnThread(own)).values) : [];
  const hidden = [...secrets, ...aliases.filter((path) => !printed.has(printValuePath(path)))];
  return { values: own.content, valuesFiles, hidden };
}

/** The masked values that read the same as before, and are not. */
export function changedValues(now: Pick<ChartRecord, "values" | "hidden">, earlier: Earlier | undefined): string[] {
  const hasChanged = (path: ValuePath): boolean => {
    const before = valueAtPath(earlier?.values, path);
    return before !== undefined && !jsonEqual(before, valueAtPath(now.values, path));
  };
  return now.hidden.filter(hasChanged).map(printValuePath);
}
