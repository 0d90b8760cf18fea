/** Turns a Git source into manifests, once, when a change is requested. Every later plan uses that pin. */
import { posix } from "node:path";
import { LRUCache } from "lru-cache";
import { findRepository, type ChartRepository, type Config, type Repository } from "@/lib/config/schema";
import { listRevisions } from "@/lib/db/revisions";
import { findStack } from "@/lib/db/stacks";
import type { Reader } from "@/lib/db/store";
import { sourceSchema, type Source } from "@/lib/intents/source";
import type { Pin, StackId } from "@/lib/intents/stack";
import type { ManifestFile } from "@/lib/kube/manifest";
import { decodeFile, isManifestPath } from "@/lib/manifests/decode";
import { parseInput, Problem } from "@/lib/plan/problem";
import type { RevisionSummary } from "@/lib/wire/stacks";
import { describePlace } from "@/lib/workflow/grants";
import { inputsOf, kustomizationNames, kustomizationsIn } from "./kustomization";
import { buildKustomization } from "./kustomize";
import { authorsOf, fetchMirror, resolveCommit, type Mirror } from "./mirror";
import { fileAt, follow, readFiles, readTree, type Entry, type Tree } from "./tree";

async function manifestsUnder(tree: Tree, folder: string): Promise<string[]> {
  const prefix = folder === "." ? "" : `${folder}/`;
  const paths: string[] = [];
  for (const [path, { kind }] of tree.entries) {
    // Hidden folders hold other tools' YAML, such as .github/workflows.
    if (kind === "folder" || !path.startsWith(prefix) || /(^|\/)\./.test(path.slice(prefix.length))) continue;
    if (kustomizationNames.includes(posix.basename(path))) {
      throw new Problem(
        "invalid-input",
        `${path} is a kustomization among plain manifests. Set the path to the kustomization's folder, or to one that holds none.`,
      );
    }
    // These may hold manifests, and to pass over them would prune their objects. `fileAt` refuses them.
    const hidesFiles = kind !== "file" && ["folder", "submodule"].includes((await follow(tree, path))?.kind ?? "");
    if (hidesFiles || isManifestPath(path)) paths.push(path);
  }
  return paths;
}

/** One file, or the manifests in a folder and all those below it. */
async function readPlain(tree: Tree, path: string): Promise<ManifestFile[]> {
  const paths = tree.entries.get(path)?.kind === "folder" ? await manifestsUnder(tree, path) : [path];
  const files = new Map<string, Entry>();
  for (const each of paths) files.set(each, await fileAt(tree, each));
  const read = (await readFiles(tree, files)).map(({ path, bytes }) => ({ path, content: decodeFile(bytes, path) }));
  const chart = read.find(({ path, content }) => posix.basename(path) === "Chart.yaml" && !/^kind:/m.test(content));
  if (!chart) return read;
  throw new Problem(
    "invalid-input",
    `${posix.dirname(chart.path)} is a Helm chart. Request it as \`chart\`, with that folder as its path, in place of \`source\`.`,
  );
}

/** With `fetched`, each source is read once, so that a push or a release between two stacks cannot part them. */
export type Context = { config(): Config; dataDir: string; fetched?: Map<string, Promise<unknown>> };
export type StackPlace = { cluster: string; namespace: string };
type Contents = { files: ManifestFile[]; paths: string[] };

/** `key` has to name all that the result depends on, the credentials too. */
export function once<Result>({ fetched }: Context, key: unknown[], work: () => Promise<Result>): Promise<Result> {
  const text = JSON.stringify(key);
  // Each caller's keys start with a word of its own.
  const result = (fetched?.get(text) as Promise<Result> | undefined) ?? work();
  fetched?.set(text, result);
  return result;
}

/** Whatever places an entry of the configuration is for, the same address and credentials give the same answers. */
export function accessOf({ clusters, namespaces, ...access }: Repository | ChartRepository): object {
  return access;
}

// A live preview asks for the same commit again and again.
const recent = new LRUCache<string, Promise<Contents>>({ max: 8 });

async function readContents(mirror: string, commit: string, path: string): Promise<Contents> {
  const tree = await readTree(mirror, commit);
  const namesKustomization = tree.entries.has(path) && kustomizationNames.includes(posix.basename(path));
  const folder = namesKustomization ? posix.dirname(path) : path;
  if (kustomizationsIn(tree, folder).length === 0) return { files: await readPlain(tree, path), paths: [path] };
  const inputs = await inputsOf(tree, folder);
  const content = await buildKustomization(tree, folder, inputs);
  return { files: [{ path: posix.join(folder, "kustomize-build.yaml"), content }], paths: [...inputs.folders] };
}

function contentsOf(mirror: string, commit: string, path: string): Promise<Contents> {
  const key = JSON.stringify([mirror, commit, path]);
  const known = recent.get(key);
  if (known) return known;
  const contents = readContents(mirror, commit, path);
  recent.set(key, contents);
  contents.catch(() => recent.delete(key));
  return contents;
}

/** Fetches the source's repository, if stacks in this place may use it, and finds the commit that its ref names. */
export async function fetchSource(
  context: Context,
  { git, ref }: Source,
  place: StackPlace,
): Promise<{ mirror: Mirror; commit: string }> {
  const repository = findRepository(context.config().repositories, git, place);
  if (!repository) {
    throw new Problem(
      "forbidden",
      `${git} is not listed for ${describePlace(place)}. Ask an operator to add it to the configuration's repositories.`,
    );
  }
  const mirror = await once(context, ["mirror", accessOf(repository)], () => fetchMirror(context.dataDir, repository));
  return { mirror, commit: await once(context, ["commit", mirror.folder, ref], () => resolveCommit(mirror, ref)) };
}

export function authorsIn(
  context: Context,
  { mirror, commit }: { mirror: Mirror; commit: string },
  paths: string[],
  since: string | undefined,
): Promise<string[]> {
  return once(context, ["authors", mirror.folder, commit, paths, since], () => authorsOf(mirror, commit, paths, since));
}

/** `since` is the commit that the stack last applied. It decides whose commits count towards `authors`. */
export async function renderSource(
  context: Context,
  given: Source,
  place: StackPlace,
  since?: string,
): Promise<Pin & { commit: string }> {
  const source = parseInput(sourceSchema, given);
  const { mirror, commit } = await fetchSource(context, source, place);
  const { files, paths } = await contentsOf(mirror.folder, commit, source.path);
  if (files.every(({ content }) => content.trim() === "")) {
    throw new Problem("invalid-input", `There are no manifests at ${source.path} in commit ${commit.slice(0, 12)}.`);
  }
  return { commit, authors: await authorsIn(context, { mirror, commit }, paths, since), files };
}

export type Server = Context & { store: Reader };

/** Newest first. */
export async function revisionsOf(store: Reader, id: StackId): Promise<RevisionSummary[]> {
  const stack = await findStack(store, id);
  return stack ? listRevisions(store, stack) : [];
}

/** Applying another folder reviewed nothing of this one, so its commit does not count. */
async function lastAppliedCommit(store: Reader, id: StackId, { git, path }: Source): Promise<string | undefined> {
  const revisions = await revisionsOf(store, id);
  return revisions.find(({ source }) => source?.git === git && source.path === path)?.source?.commit;
}

export async function pinSource(server: Server, id: StackId, source: Source): Promise<Pin & { commit: string }> {
  return renderSource(server, source, id, await lastAppliedCommit(server.store, id, source));
}
