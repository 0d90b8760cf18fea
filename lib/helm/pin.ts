/** Fixes what a stack's source means now, once, when a change is requested. Every later plan uses that pin. */
import { repositoriesFor } from "@/lib/config/schema";
import type { Mirror } from "@/lib/git/mirror";
import {
  accessOf,
  authorsIn,
  fetchSource,
  once,
  pinSource,
  revisionsOf,
  type Context,
  type Server,
  type StackPlace,
} from "@/lib/git/render";
import type { Tree } from "@/lib/git/tree";
import type { ChartInGit, ChartSource, PinnedChart } from "@/lib/intents/chart";
import { mapSingles, singlesOf, type PinnedIntent, type PinnedSingle } from "@/lib/intents/intent";
import type { Pin, StackId } from "@/lib/intents/stack";
import { canonicalJson } from "@/lib/kube/json";
import { decodeArchive, digestOf, filesOfArchive } from "./archive";
import { withDependencies, type FoundChart } from "./dependencies";
import { chartFolder, chartIn, readValuesFiles, treeAt } from "./git-chart";
import { metadataOf } from "./metadata";
import { listedCatalog } from "./repositories";

/** `folders` are the chart's own and those of its `file://` dependencies. */
type InGit = { mirror: Mirror; commit: string; tree: Tree; folder: string; folders: Set<string> };

async function findChart(
  context: Context,
  source: ChartSource,
  place: StackPlace,
): Promise<FoundChart & { git?: InGit }> {
  if ("archive" in source) return { archive: decodeArchive(source.archive) };
  if ("repository" in source) {
    const catalog = listedCatalog(context.config(), source.repository, place);
    return { archive: await catalog.archive(source.name, source.version) };
  }
  const { mirror, commit } = await fetchSource(context, source, place);
  const tree = await treeAt(mirror.folder, commit);
  const git = { mirror, commit, tree, folder: chartFolder(tree, source.path), folders: new Set<string>() };
  return { ...(await chartIn(tree, git.folder, git.folders)), git };
}

/** The chart with its dependencies, from repositories that stacks in this place may use. */
export async function fetchChart(
  context: Context,
  source: ChartSource,
  place: StackPlace,
): Promise<{ chart: PinnedChart; git?: InGit }> {
  const found = await findChart(context, source, place);
  const archive = await withDependencies(found, (url) => listedCatalog(context.config(), url, place));
  const { name, version, appVersion } = metadataOf(await filesOfArchive(archive));
  const chart = { name, version, appVersion, digest: digestOf(archive), archive: archive.toString("base64") };
  return { chart, git: found.git };
}

/** Applying another folder, or other values files, reviewed nothing of these, so its commit does not count. */
async function lastAppliedCommit({ store }: Server, id: StackId, source: ChartInGit): Promise<string | undefined> {
  const inputs = ({ git, path, valuesFiles = [] }: ChartInGit): string => canonicalJson([git, path, valuesFiles]);
  const charts = (await revisionsOf(store, id)).flatMap(({ chart }) => chart ?? []);
  return charts.find((chart) => "git" in chart.source && inputs(chart.source) === inputs(source))?.commit;
}

export async function pinChart(server: Server, id: StackId, source: ChartSource): Promise<Pin> {
  const { repositories, chartRepositories } = server.config();
  // What a stack may not use is no part of its key, so it is never handed what was fetched for another.
  const usable = [repositoriesFor(repositories, id), repositoriesFor(chartRepositories, id)].flat().map(accessOf);
  const { chart, git } = await once(server, ["chart", source, usable], () => fetchChart(server, source, id));
  if (!git || !("git" in source)) return { authors: [], files: [], chart };
  const files = await readValuesFiles(git.tree, git.folder, source.valuesFiles ?? []);
  const paths = [...git.folders, ...files.map(({ path }) => path)];
  const authors = await authorsIn(server, git, paths, await lastAppliedCommit(server, id, source));
  return { commit: git.commit, authors, files, chart };
}

async function pinSingle(server: Server, intent: PinnedSingle): Promise<PinnedSingle> {
  if (intent.type !== "stack-apply") return intent;
  if (intent.source) return { ...intent, pinned: await pinSource(server, intent, intent.source) };
  if (intent.chart) return { ...intent, pinned: await pinChart(server, intent, intent.chart) };
  return intent;
}

/** A sequence's own pin has the authors of all its commits. */
export async function pinIntent(server: Server, intent: PinnedIntent): Promise<PinnedIntent> {
  const sharing = { ...server, fetched: new Map() };
  const pinned = await mapSingles(intent, (single) => pinSingle(sharing, single));
  if (pinned.type !== "sequence") return pinned;
  const authors = [...new Set(singlesOf(pinned).flatMap((single) => single.pinned?.authors ?? []))];
  return { ...pinned, pinned: { authors, files: [] } };
}
