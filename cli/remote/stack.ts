import { print } from "@/cli/output";
import { oneLine, printable } from "@/cli/terminal";
import { describeOrigin } from "@/components/plans/chart-words";
import { stackIdSchema } from "@/lib/intents/stack";
import type { AppliedChart } from "@/lib/plan/chart";
import { parseInput, Problem } from "@/lib/plan/problem";
import type { RevisionView, StackView } from "@/lib/wire/stacks";
import { describeCluster } from "@/lib/workflow/environments";
import { connect, type ServerOptions } from "./connection";
import { readEnvironments } from "./environments";
import { inCluster } from "./in-cluster";
import { request } from "./request";

type Options = ServerOptions & { namespace: string; cluster?: string; revision?: string; values?: boolean };
type Fact = [label: string, text: string | undefined];

const labelWidth = 10;

const linesOf = (text: string): string => text.replaceAll("\r\n", "\n").replace(/^\uFEFF|\n$/g, "");

function chartFacts(chart: AppliedChart): Fact[] {
  const { name, version, appVersion, valuesFiles, values, notes } = chart;
  return [
    ["Chart", `${name} ${version}${appVersion ? ` (app ${appVersion})` : ""}, from ${describeOrigin(chart)}`],
    ...valuesFiles.map(({ path, content }): Fact => ["Values", `# ${path}\n${content}`]),
    ["Values", values],
    ["Notes", notes?.trim()],
  ];
}

function revisionText(
  stack: StackView,
  { number, createdAt, change, source, chart }: RevisionView,
  environment: string | undefined,
): string {
  const facts: Fact[] = [
    [
      "Stack",
      `${stack.namespace}/${stack.stack} in ${describeCluster(stack.cluster, environment)}${stack.deleted ? ", deleted" : ""}`,
    ],
    ["Health", [stack.health, stack.healthDetail].filter(Boolean).join(": ")],
    ["Revision", `${number} of ${stack.revision}, ${createdAt}`],
    ["Change", `#${change.number} by ${change.requester.name}: ${change.title}`],
    ["Git", source && `${source.git}, ${source.path}, at ${source.commit}`],
    ...(chart ? chartFacts(chart) : []),
  ];
  const lines = facts.flatMap(([label, text]) =>
    (text ? linesOf(text).split("\n") : []).map(
      (line, i) => (i === 0 ? `${label}:` : "").padEnd(labelWidth) + oneLine(line),
    ),
  );
  return lines.map((line) => line.trimEnd()).join("\n");
}

export async function stack(name: string, options: Options): Promise<void> {
  if (options.revision !== undefined && !/^[1-9]\d{0,8}$/.test(options.revision))
    throw new Problem("invalid-input", "--revision: Revisions are numbered from 1.");
  const connection = await connect(options);
  const named = { stack: name, namespace: options.namespace, cluster: options.cluster };
  const id = parseInput(stackIdSchema, await inCluster(connection, named));
  const path = `/stacks/${[id.cluster, id.namespace, id.stack].map(encodeURIComponent).join("/")}`;
  const view = await request<StackView>(connection, path, "revisions");
  if (view.revision === 0) throw new Problem("not-found", `${name} has no revision: no apply has run to its end.`);
  const number = options.revision ?? view.revision;
  const revision = await request<RevisionView>(connection, `${path}/revisions/${number}`, "files");
  if (!options.values) {
    const environment = (await readEnvironments(connection)).get(id.cluster);
    return print(revision, () => revisionText(view, revision, environment));
  }
  if (!revision.chart) throw new Problem("not-found", `Revision ${number} of ${name} is not from a chart.`);
  print({ values: revision.chart.values }, printable(linesOf(revision.chart.values)));
}
