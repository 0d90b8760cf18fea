/** The chart that a command line names, in the ways that Helm takes one. */
import { readdir, stat } from "node:fs/promises";
import { join, posix } from "node:path";
import type { ZodType } from "zod";
import { readBytes, readText, unreadable } from "@/cli/files";
import { userPath } from "@/cli/user-path";
import { readHelmignore } from "@/lib/charts/helmignore";
import { chartLimits, pastChartLimit } from "@/lib/charts/limits";
import { type ChartFiles, packChart } from "@/lib/helm/archive";
import { chartInGitSchema, chartNameSchema, chartRepositoryUrlSchema, chartVersionSchema } from "@/lib/intents/chart";
import type { JsonObject } from "@/lib/kube/json";
import { Problem } from "@/lib/plan/problem";
import { givenValues, type GivenValues } from "./chart-values";
import type { Draft } from "./draft";
import { type Given, wordsOf } from "./values";

/** `localPath` leads from a file of the chart to the user's own. */
export type Source = { chart: JsonObject; localPath?(file: string): string | undefined };

const refusal = (message: string): Problem => new Problem("invalid-input", message);

/** The schema of a chart is a union, whose own message names no field. */
function checked<Value>(flag: string, schema: ZodType<Value>, value: unknown): Value {
  const read = schema.safeParse(value);
  if (read.success) return read.data;
  throw refusal(`--${flag}: ${read.error.issues[0]?.message}`);
}

function refuseFlags(given: Given, names: string[], where: string): void {
  const name = names.find((each) => given(each) !== undefined);
  if (name) throw refusal(`--${name} only has a meaning with ${where}.`);
}

/** As `helm package` reads it: links are followed, and what .helmignore names is left out. */
async function readFolder(root: string): Promise<ChartFiles> {
  const top = await readdir(userPath(root)).catch(unreadable(root));
  if (!top.includes("Chart.yaml")) throw refusal(`${root} is not a chart's folder: it has no Chart.yaml.`);
  const isIgnored = readHelmignore(top.includes(".helmignore") ? await readText(join(root, ".helmignore")) : "");
  const files: ChartFiles = new Map();
  let bytesLeft = chartLimits.unpacked;

  async function visit(path: string, above: string[]): Promise<void> {
    const local = join(root, path);
    const entry = await stat(userPath(local), { bigint: true }).catch(unreadable(local));
    if (entry.isDirectory()) {
      if (path && isIgnored(`${path}/`)) return;
      const identity = `${entry.dev}:${entry.ino}`;
      if (above.includes(identity)) throw refusal(`${local} is a link to a folder that it is in.`);
      for (const name of await readdir(userPath(local)).catch(unreadable(local))) {
        const inner = posix.join(path, name);
        if (!isIgnored(inner)) await visit(inner, [...above, identity]);
      }
      return;
    }
    if (!entry.isFile()) throw refusal(`${local} is neither a plain file nor a folder.`);
    if (files.size === chartLimits.files) throw pastChartLimit("files");
    const bytes = await readBytes(userPath(local), bytesLeft, pastChartLimit("unpacked")).catch(unreadable(local));
    bytesLeft -= bytes.length;
    files.set(path, bytes);
  }
  await visit("", []);
  return files;
}

/** A folder or a `.tgz`. */
export async function chartAt(path: string): Promise<Source> {
  const entry = await stat(userPath(path)).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT" || !/^[\w-]+(\/[\w-]+)?$/.test(path)) return unreadable(path)(error);
    throw refusal(
      `There is no file or folder ${path}. For a published chart, give its address, or its name and --repo.`,
    );
  });
  if (!entry.isDirectory()) {
    const archive = await readBytes(path, chartLimits.archive, pastChartLimit("archive")).catch(unreadable(path));
    return { chart: { archive: archive.toString("base64") } };
  }
  const files = await readFolder(path);
  return {
    chart: { archive: (await packChart(files)).toString("base64") },
    localPath: (file) => (files.has(file) ? join(path, file) : undefined),
  };
}

function published(chart: string, repo: string | undefined, version: string | undefined): JsonObject {
  const isAddress = chart.includes("://");
  if (isAddress && repo !== undefined) throw refusal("With --repo, --chart is only the chart's name.");
  if (chart.endsWith(".tgz"))
    throw refusal("--chart: Give the repository's address and the chart's name, and not those of an archive.");
  const address = chart.replace(/\/+$/, "");
  const [, repository = repo, last = chart] = /^(\w+:\/\/.+)\/([^/]+)$/.exec(address) ?? [];
  if (repository === undefined) throw refusal("--chart: The chart's name is missing from the end of the address.");
  const [, name = last, tag] = (repository.startsWith("oci://") && /^([^:@]+):(.*)$/.exec(last)) || [];
  if (tag !== undefined && version !== undefined && tag !== version)
    throw refusal("--version is not the version at the end of --chart.");
  return {
    repository: checked(isAddress ? "chart" : "repo", chartRepositoryUrlSchema, repository),
    name: checked("chart", chartNameSchema, name),
    version: checked("version", chartVersionSchema, version ?? tag ?? "*"),
  };
}

function inGit(chart: string, given: Given): JsonObject {
  const { shape } = chartInGitSchema;
  const folder = checked("path", shape.path, given("path"));
  return {
    git: checked("git", shape.git, given("git")),
    ref: checked("ref", shape.ref, given("ref")),
    path: posix.join(folder, checked("chart", shape.path, chart)),
    valuesFiles: checked("git-values", shape.valuesFiles, given("git-values")),
  };
}

async function sourceOf(given: Given): Promise<Source> {
  const [chart = "", repo, version] = ["chart", "repo", "version"].map((name) => wordsOf(given(name))[0]);
  // An unset variable in a script must not stand for the current folder.
  if (chart === "") throw refusal("--chart is empty.");
  const isInGit = given("git") !== undefined;
  if (!isInGit) refuseFlags(given, ["ref", "path", "git-values"], "--git");
  if (repo !== undefined || chart.includes("://")) {
    if (isInGit) throw refusal("With --git, --chart is a folder in that repository, and there is no --repo.");
    return { chart: published(chart, repo, version) };
  }
  refuseFlags(given, ["version"], "a chart in a chart repository");
  return isInGit ? { chart: inGit(chart, given) } : chartAt(chart);
}

export function locator(localPath: Source["localPath"], placeOfValue: GivenValues["placeOf"]): Draft["located"] {
  return ({ file, line, ...finding }) => {
    if (file === "values") return { ...finding, ...placeOfValue(line) };
    return { ...finding, file: (file && localPath?.(file)) ?? file, line };
  };
}

export async function withChart(intent: JsonObject, given: Given): Promise<Draft> {
  const words = (name: string): string[] => wordsOf(given(name));
  if (words("filename").length > 0 && words("values").length > 0)
    throw refusal("Give the values files either with -f or with --values, so that their order is clear.");
  const { chart, localPath } = await sourceOf(given);
  const values = await givenValues([...words("filename"), ...words("values")], words("set"), words("set-string"));
  return {
    intent: { ...intent, chart, values: values.text },
    located: locator(localPath, values.placeOf),
  };
}
