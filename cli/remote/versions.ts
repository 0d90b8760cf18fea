import { note, print } from "@/cli/output";
import { tableText } from "@/cli/text/table";
import { versionLines } from "@/components/versions/version-lines";
import { stackName } from "@/lib/intents/stack";
import type { Instance, Versions } from "@/lib/wire/versions";
import { environmentsOf, type Environments } from "@/lib/workflow/environments";
import { connect, type ServerOptions } from "./connection";
import { request } from "./request";

const headings = ["STACK", "CLUSTER", "ENVIRONMENT", "VERSION", "HEALTH", "DRIFT", "APPLIED", "COMPARED"];
const comparisons = { behind: "behind", differs: "differs from", same: "same as" };

function cellsOf(instance: Instance, environments: Environments): string[] {
  const { cluster, health, drift, appliedAt, comparison } = instance;
  return [
    stackName(instance),
    cluster,
    environments.get(cluster),
    versionLines(instance)[0],
    health,
    drift?.state,
    appliedAt?.replace(/\.\d+/, ""),
    comparison && `${comparisons[comparison.state]} ${comparison.source.cluster}`,
  ].map((cell) => cell ?? "-");
}

export async function versions({ namespace, ...server }: ServerOptions & { namespace?: string }): Promise<void> {
  const query = new URLSearchParams(namespace === undefined ? {} : { namespace });
  const answer = await request<Versions>(await connect(server), `/versions?${query}`, "columns");
  const environments = environmentsOf(
    answer.columns.flatMap(({ environment, clusters }) => clusters.map((name) => ({ name, environment }))),
  );
  const rows = answer.items.flatMap(({ instances }) => instances.map((one) => cellsOf(one, environments)));
  print(answer, () => (rows.length > 0 ? tableText([headings, ...rows]) : ""));
  if (rows.length === 0) note("There is no stack that you may see.");
}
