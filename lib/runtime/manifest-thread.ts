/**
 * The server reads manifests here. The YAML parser cannot be paused, and within the limits one document can take it
 * seconds, so all but the smallest texts go to a thread of their own.
 */
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { isJsonObject, objectAt, parseJson, type JsonObject } from "@/lib/kube/json";
import { checkSize } from "@/lib/manifests/limits";
import { placeIn, type Manifest, type ManifestFile } from "@/lib/kube/manifest";
import { breaksIn } from "@/lib/manifests/split";
import type { Finding } from "@/lib/plan/finding";
import { Problem } from "@/lib/plan/problem";
import type { ValuePath } from "@/lib/values/values";
import { inTurn, yieldIfBusy, type Turns } from "./event-loop";
import { jobs, lineIn, type Jobs, type LineTree, type Order, type Outcome } from "./manifest-jobs";
import { isCheckout, packagePath } from "./package";

// At the limits, each thread takes some hundred megabytes.
const mostThreads = 3;
const idleMs = 30_000;
// Merging two texts of many equal lines can take hours, and would hold a thread for as long.
const longestJobMs = 120_000;

type Pool = { turns: Turns; idle: Map<Worker, NodeJS.Timeout> };
const shared: typeof globalThis & { countersignThreads?: Pool } = globalThis;
const { turns, idle } = (shared.countersignThreads ??= { turns: new Map(), idle: new Map() });

function takeThread(): Worker {
  for (const [worker, timer] of idle) {
    clearTimeout(timer);
    idle.delete(worker);
    worker.ref();
    return worker;
  }
  const file = packagePath(isCheckout() ? "scripts/manifest-worker.js" : "cli/bundle/manifest-worker.js");
  return new Worker(/* turbopackIgnore: true */ file, { execArgv: [] });
}

/** Starting one takes longer than most jobs, and an editor asks for a preview at each pause in typing. */
function keepWarm(worker: Worker): void {
  worker.unref();
  const end = (): void => {
    idle.delete(worker);
    void worker.terminate();
  };
  idle.set(worker, setTimeout(end, idleMs).unref());
}

async function inThread(order: Order): Promise<unknown> {
  const worker = takeThread();
  worker.postMessage(order);
  const signal = AbortSignal.timeout(longestJobMs);
  const [outcome]: Outcome[] = await once(worker, "message", { signal }).catch(async (error: unknown) => {
    await worker.terminate();
    if (!signal.aborted) throw error;
    throw new Problem("too-large", "The manifests take over two minutes to read. Split them into several stacks.");
  });
  keepWarm(worker);
  if (outcome && "tooLarge" in outcome) throw new Problem("too-large", outcome.tooLarge);
  return outcome?.result;
}

/** At worst a text is parsed again for each of its lines. */
function isSmall(files: ManifestFile[]): boolean {
  const size = files.reduce((sum, { content }) => sum + content.length + 1, 0);
  if (size > 16_000) return false;
  return size * files.reduce((sum, { content }) => sum + breaksIn(content.replaceAll("\r", "\n")), 0) <= 400_000;
}

function isFiles(argument: unknown): argument is ManifestFile[] {
  return Array.isArray(argument) && isJsonObject(argument[0]);
}

function onThread<Job extends keyof Jobs>(job: Job, staysHere = isSmall) {
  return async (...args: Parameters<Jobs[Job]>): Promise<ReturnType<Jobs[Job]>> => {
    const texts = Array.from<unknown>(args).filter(isFiles);
    texts.forEach(checkSize);
    const result = staysHere(texts.flat())
      ? Reflect.apply(jobs[job], undefined, args)
      : await inTurn(turns, "", mostThreads, () => inThread({ job, args }));
    // The thread calls the same function.
    return result as ReturnType<Jobs[Job]>;
  };
}

/** As `readManifests`. With `checkIn`, the namespace of the objects that name none, as `checkManifests` too. */
export async function readOnThread(
  files: ManifestFile[],
  checkIn?: string,
): Promise<{ manifests: Manifest[]; findings: Finding[] }> {
  const read = await onThread("read")(files, checkIn);
  const manifests: Manifest[] = [];
  for (const { file, line, ...texts } of read.manifests) {
    await yieldIfBusy();
    const object = objectAt(parseJson(texts.object));
    let tree: LineTree | undefined;
    const lineOf: Manifest["lineOf"] = (path) => lineIn((tree ??= JSON.parse(texts.lines)), object, path);
    manifests.push({ object, ...placeIn(file, line), lineOf });
  }
  return { manifests, findings: read.findings };
}

export async function readRenderedOnThread(
  files: ManifestFile[],
): Promise<{ manifests: { file: string; object: JsonObject }[]; findings: Finding[] }> {
  const { objects, findings } = await onThread("readRendered")(files);
  const manifests: { file: string; object: JsonObject }[] = [];
  for (const { file, json } of objects) {
    await yieldIfBusy();
    manifests.push({ file, object: objectAt(parseJson(json)) });
  }
  return { manifests, findings };
}

/** As `maskFiles`, and without the Namespaces that `leftOut` names. */
export const maskOnThread = onThread("mask");
export const unmaskOnThread = onThread("unmask");
export const mergeOnThread = onThread("merge");
export const promoteOnThread = onThread("promote");
export const distanceOnThread = onThread("distance");
export const sameTextOnThread = onThread("same");

/** As `readValues`. */
export function readValuesOnThread(file: ManifestFile): Promise<ReturnType<Jobs["readValues"]>> {
  return onThread("readValues")([file]);
}

/** As `linesOfValues`. */
export function linesOfValuesOnThread(file: ManifestFile, paths: ValuePath[]): Promise<number[]> {
  return onThread("linesOfValues")([file], paths);
}

/** As `maskValues`. */
export function maskValuesOnThread(content: string, paths: ValuePath[]): Promise<string> {
  return onThread("maskValues")([{ path: "", content }], paths);
}

/** As `rewriteValues`. */
export function rewriteValuesOnThread(content: string, values: JsonObject): Promise<string> {
  return onThread("rewriteValues")([{ path: "", content }], values);
}

export async function maskTextOnThread(content: string): Promise<string> {
  return (await maskOnThread([{ path: "", content }]))[0]?.content ?? "";
}

/** As `readIndex`. Even a short one can be much work, through its aliases. */
export const readIndexOnThread = onThread("chartIndex", () => false);
