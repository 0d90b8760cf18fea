/**
 * Reads a file of stages. It is the API's intent, but for one thing: where that has the text of manifests, a chart or
 * values, a stack here may have their paths.
 */
import { dirname, isAbsolute, join } from "node:path";
import type { ZodType } from "zod";
import { readFiles } from "@/cli/files";
import { intentSchema } from "@/lib/intents/intent";
import { unreadSequenceSchema } from "@/lib/intents/sequence";
import { isJsonObject, member, textAt, type Json, type JsonObject } from "@/lib/kube/json";
import type { ManifestFile } from "@/lib/kube/manifest";
import { readDocuments } from "@/lib/manifests/documents";
import { checkSize } from "@/lib/manifests/limits";
import { printDocument } from "@/lib/manifests/print";
import type { Finding } from "@/lib/plan/finding";
import { isProblem, Problem } from "@/lib/plan/problem";
import { describeStage, partKey } from "@/lib/plan/stages";
import { chartAt, locator, type Source } from "./chart";
import { fileOf, layeredValues } from "./chart-values";
import type { Draft } from "./draft";
import { wordsOf, type Given } from "./values";

type Path = (string | number)[];
type Place = Pick<Finding, "file" | "line">;

type StagesFile = {
  sequence: JsonObject;
  /** "release.yaml:12: Stage 2 (production), intent 1" */
  describe(path: Path): string;
  /** Of a line of the text that stands at `path`. */
  placeIn(path: Path, line: number | undefined): Place;
};

/** What many stages name is read once, so that all get the same. */
type Reading = {
  file: StagesFile;
  folder: string;
  manifests: Map<string, ManifestFile[]>;
  charts: Map<string, Source>;
  texts: Map<string, ManifestFile>;
};

const mostFaults = 10;

const refusal = (message: string): Problem => new Problem("invalid-input", message);
const listOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);

function parseStages(file: ManifestFile): StagesFile {
  const { documents, findings } = readDocuments(file);
  if (findings[0]) throw new Problem("blocked", findings[0].message, findings);
  const [document, second] = documents;
  if (!document) throw refusal(`${file.path} has no stages.`);
  const { value } = document;
  const isList = Array.isArray(value);
  if (!isList && (!isJsonObject(value) || (value.type ?? "sequence") !== "sequence" || "apiVersion" in value))
    throw refusal(`${file.path}:${document.line}: A file of stages is a list of them, or has one under "stages".`);
  if (second) throw refusal(`${file.path}:${second.line}: A second document starts here. Put all stages in one list.`);
  const sequence: JsonObject = { ...(isJsonObject(value) ? value : { stages: value }), type: "sequence" };
  const lineOf = (path: Path): number => document.lineOf(isList ? path.slice(1) : path);
  const stages = listOf(sequence.stages).map((stage) => ({ name: textAt(stage, "name")?.slice(0, 100) }));
  return {
    sequence,
    describe(path) {
      const [, stage, , intent] = path;
      const inside = path.slice(typeof intent === "number" ? 4 : typeof stage === "number" ? 2 : 0);
      const words = [
        typeof stage === "number" && describeStage(stages, stage),
        typeof intent === "number" && `intent ${intent + 1}`,
        inside.join("."),
      ];
      return [`${file.path}:${lineOf(path)}`, words.filter(Boolean).join(", ")].filter(Boolean).join(": ");
    },
    placeIn(path, line = 0) {
      const start = lineOf(path);
      // Only a literal block has the same lines as its text.
      const isBlock = /:\s+(&\S+\s+)?\|[\d+-]*\s*(#.*)?$/.test(file.content.split(/\r\n?|\n/, start).at(-1) ?? "");
      return { file: file.path, line: start + (isBlock ? line : 0) };
    },
  };
}

function requireValid(file: StagesFile, schema: ZodType, sequence: JsonObject): void {
  const issues = schema.safeParse(sequence).error?.issues ?? [];
  if (issues.length === 0) return;
  const faults = issues.slice(0, mostFaults).map((issue) => {
    const path = issue.path.filter((part) => typeof part !== "symbol");
    if (issue.code !== "unrecognized_keys") return `${file.describe(path)}: ${issue.message}`;
    return `${file.describe([...path, ...issue.keys.slice(0, 1)])}: There is no such field here. Check its spelling and its indentation.`;
  });
  const more = issues.length - faults.length;
  throw refusal([...faults, ...(more > 0 ? [`and ${more} more`] : [])].join("\n"));
}

async function once<Value>(read: Map<string, Value>, key: string, work: () => Promise<Value>): Promise<Value> {
  const value = read.get(key) ?? (await work());
  read.set(key, value);
  return value;
}

function pathsOf(folder: string, given: Json): string[] {
  return (Array.isArray(given) ? given : [given]).map((path) => {
    if (typeof path !== "string" || path === "") throw refusal("Give a path, or a list of paths.");
    const whole = isAbsolute(path) ? path : join(folder, path);
    // The name of a file here, and never the standard input.
    return whole === "-" ? "./-" : whole;
  });
}

async function readStack(reading: Reading, given: JsonObject, at: Path): Promise<Draft> {
  const { file, folder } = reading;
  const { valuesFiles, ...intent } = given;
  const { manifests, files, chart, values } = given;
  async function field<Value>(name: string, work: () => Promise<Value>): Promise<Value> {
    return work().catch((error: unknown) => {
      if (!isProblem(error)) throw error;
      throw new Problem(error.code, `${file.describe([...at, name])}: ${error.message}`, error.findings);
    });
  }

  if (typeof manifests === "string" && /^[^\s:{#]+$/.test(manifests))
    throw refusal(`${file.describe([...at, "manifests"])}: This takes the manifests' text. Give a path as "files".`);
  if (files !== undefined && [files].flat().some((each) => typeof each === "string"))
    intent.files = await field("files", async () => {
      const paths = pathsOf(folder, files);
      return once(reading.manifests, JSON.stringify(paths), () => readFiles(paths));
    });
  if (chart === undefined) {
    if (valuesFiles !== undefined)
      throw refusal(`${file.describe([...at, "valuesFiles"])}: Only a chart takes values.`);
    const located: Draft["located"] = (finding) =>
      !finding.file && finding.line ? { ...finding, ...file.placeIn([...at, "manifests"], finding.line) } : finding;
    return { intent, located };
  }

  const source = await field("chart", async () => {
    if (typeof chart !== "string") return undefined;
    if (chart.includes("://")) throw refusal("A published chart is {repository, name, version}.");
    const [path = ""] = pathsOf(folder, chart);
    return once(reading.charts, path, () => chartAt(path));
  });
  if (source) intent.chart = source.chart;
  const layers: ManifestFile[] = [];
  await field("valuesFiles", async () => {
    for (const path of pathsOf(folder, valuesFiles ?? []))
      layers.push(await once(reading.texts, path, () => fileOf(path)));
  });
  const own = isJsonObject(values) ? printDocument(values) : values;
  const { text, placeOf } = await field("values", async () => {
    if (own === undefined) return layeredValues(layers);
    if (typeof own !== "string") throw refusal('Give the values as a map or as YAML text, and paths as "valuesFiles".');
    if (/^[^\s:{#]+$/.test(own)) throw refusal('This takes the values themselves. Give a path as "valuesFiles".');
    return layeredValues([...layers, { path: "", content: own }]);
  });
  if (text !== undefined) intent.values = text;
  function placeOfValue(line: number | undefined): Place {
    const place = placeOf(line);
    return place.file === "" ? file.placeIn([...at, "values"], place.line) : place;
  }
  return { intent, located: locator(source?.localPath, placeOfValue) };
}

/** The sequence that `-f` names. */
export async function sequenceDraft(given: Given): Promise<Draft> {
  const [[path, ...others], [flag]] = [wordsOf(given("filename")), wordsOf(given("cluster"))];
  if (!path || others.length > 0) throw refusal("Give one file of stages with -f.");
  if (given("namespace") !== undefined) throw refusal("A sequence takes no -n. Give each intent its namespace.");
  const file = parseStages(await fileOf(path));
  const { cluster = flag, ...sequence } = file.sequence;
  if (flag !== undefined && cluster !== flag)
    throw refusal(`${file.describe(["cluster"])}: --cluster names another. Leave out one of the two.`);
  // Its limits come before any other file is read.
  requireValid(file, unreadSequenceSchema, { ...sequence, cluster: cluster === undefined ? "any" : cluster });

  const reading = { file, folder: dirname(path), manifests: new Map(), charts: new Map(), texts: new Map() };
  const drafts = new Map<string | undefined, Draft>();
  const [stages, manifests]: [JsonObject[], ManifestFile[]] = [[], []];
  let needsCluster: string | undefined;
  for (const [index, stage] of listOf(sequence.stages).filter(isJsonObject).entries()) {
    const intents: JsonObject[] = [];
    for (const [i, intent] of listOf(stage.intents).filter(isJsonObject).entries()) {
      const at = ["stages", index, "intents", i];
      // As an unset variable leaves it. The stage must not go to the default cluster instead.
      if (intent.cluster === null) throw refusal(`${file.describe([...at, "cluster"])}: It is empty.`);
      if (intent.cluster === undefined) needsCluster ??= `${file.describe(at)}: It names no cluster.`;
      const draft = intent.type === "stack-apply" ? await readStack(reading, intent, at) : undefined;
      if (draft) drafts.set(partKey(index, i), draft);
      intents.push(draft?.intent ?? intent);
      for (const each of listOf(draft?.intent.files))
        manifests.push({ path: "", content: textAt(each, "content") ?? "" });
      checkSize(manifests);
    }
    stages.push({ ...stage, intents });
  }
  const read = { ...sequence, stages };
  requireValid(file, intentSchema, { ...read, cluster: cluster ?? "any" });
  const named = cluster ?? (needsCluster ? undefined : member(listOf(stages[0]?.intents)[0], "cluster"));
  return {
    intent: named === undefined ? read : { ...read, cluster: named },
    needsCluster,
    located: (finding) => drafts.get(finding.part)?.located(finding) ?? finding,
  };
}
