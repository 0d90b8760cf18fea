import { ArrowUpRight, Equal, EqualNot, History } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { stackPath } from "@/components/api/stacks";
import { ClusterChip, EnvironmentChip } from "@/components/plans/cluster-chip";
import { useMe } from "@/components/shell/me";
import { StackBadges } from "@/components/stacks/stack-rows";
import { StateIcon, type Look } from "@/components/ui/badge";
import { ButtonLink } from "@/components/ui/button";
import { Time } from "@/components/ui/time";
import { stackName, type StackId } from "@/lib/intents/stack";
import type { Comparison, Instance, VersionColumn, VersionRow } from "@/lib/wire/versions";
import { hasRole } from "@/lib/workflow/grants";
import { versionLines } from "./version-lines";

const comparisonLooks: Record<Comparison["state"], Look> = {
  behind: { label: "Behind", tone: "accent", icon: History },
  differs: { label: "Differs from", tone: "warn", icon: EqualNot },
  same: { label: "Same version as", tone: "neutral", icon: Equal },
};

const mostShown = 3;
const cell = "px-3.5 py-2.5 align-top max-md:block max-md:py-2";

/** On a phone each row is a card, whose cells repeat their column's heading. */
export function VersionTable({ columns, rows }: { columns: VersionColumn[]; rows: VersionRow[] }): ReactNode {
  return (
    <div role="region" aria-label="Versions" tabIndex={0} className="relative overflow-x-auto rounded-lg border">
      <table aria-label="Stacks by environment" className="w-full text-left max-md:block">
        <thead className="bg-sunken text-xs text-muted max-md:hidden">
          <tr>
            <th scope="col" className="w-1/5 min-w-40 px-3.5 py-2 font-medium">
              Stack
            </th>
            {columns.map((column) => (
              <th
                key={column.clusters[0]}
                scope="col"
                className="min-w-60 px-3.5 py-2"
                style={{ width: `${80 / columns.length}%` }}
              >
                <Heading column={column} />
              </th>
            ))}
          </tr>
        </thead>
        <tbody className="*:border-t max-md:block max-md:*:block max-md:*:first:border-t-0">
          {rows.map((row) => (
            <tr key={stackName(row)}>
              <th scope="row" className={`${cell} font-medium wrap-anywhere max-md:bg-sunken`}>
                {stackName(row)}
              </th>
              {columns.map((column, index) => (
                <td key={column.clusters[0]} className={`${cell} md:border-l`}>
                  <p className="mb-1.5 md:hidden">
                    <Heading column={column} />
                  </p>
                  <Instances row={row} column={column} before={columns.slice(0, index)} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Heading({ column: { environment, clusters } }: { column: VersionColumn }): ReactNode {
  const [only, another] = clusters;
  return only && !another ? <ClusterChip cluster={only} /> : <EnvironmentChip environment={environment} />;
}

type InstancesProps = { row: VersionRow; column: VersionColumn; before: VersionColumn[] };

function Instances({ row, column, before }: InstancesProps): ReactNode {
  const me = useMe();
  const within = ({ clusters }: VersionColumn): Instance[] =>
    row.instances.filter(({ cluster }) => clusters.includes(cluster));
  const here = within(column);
  if (here.length > 0) {
    return (
      <div className="divide-y divide-dashed *:py-2 *:first:pt-0 *:last:pb-0">
        {here.map((instance) => (
          <InstanceFacts
            key={stackPath(instance)}
            instance={instance}
            row={row}
            isShared={column.clusters.length > 1}
          />
        ))}
      </div>
    );
  }
  const source = before.map((one) => within(one).find(({ revision }) => revision > 0)).findLast(Boolean);
  const cluster =
    source && column.clusters.find((name) => hasRole(me, "requester", { cluster: name, namespace: source.namespace }));
  return (
    <div className="flex items-center justify-between gap-2 text-muted">
      None that you can see
      {source && cluster && <PromoteButton source={source} target={{ ...source, cluster }} variant="quiet" />}
    </div>
  );
}

type FactsProps = { instance: Instance; row: VersionRow; isShared: boolean };

function InstanceFacts({ instance, row, isShared }: FactsProps): ReactNode {
  const [headline, ...more] = versionLines(instance);
  const { cluster, revision, appliedAt, comparison } = instance;
  const where = [isShared && cluster, stackName(instance) !== stackName(row) && stackName(instance)].filter(Boolean);
  return (
    <div className="space-y-1.5 wrap-anywhere">
      <div>
        {where.length > 0 && <p className="text-xs font-medium">{where.join(" · ")}</p>}
        <Link href={stackPath(instance)} prefetch={false} className="link tap font-mono font-medium">
          {headline}
          <span className="sr-only">
            , {stackName(instance)} on {cluster}
          </span>
        </Link>
        {more.length > 0 && (
          <p className="font-mono text-xs text-muted">
            {more.slice(0, mostShown).join(", ")}
            {more.length > mostShown && ` and ${more.length - mostShown} more`}
          </p>
        )}
        {appliedAt && (
          <p className="text-xs text-muted">
            Revision {revision} · <Time at={appliedAt} />
          </p>
        )}
      </div>
      <div className="flex flex-wrap gap-1.5">
        <StackBadges stack={instance} />
      </div>
      {comparison && <Standing instance={instance} comparison={comparison} />}
    </div>
  );
}

function Standing({ instance, comparison }: { instance: Instance; comparison: Comparison }): ReactNode {
  const { source, state, differences } = comparison;
  const mayRequest = hasRole(useMe(), "requester", instance);
  const look = comparisonLooks[state];
  return (
    <div className="flex items-start gap-1.5 text-xs">
      <StateIcon look={look} />
      <div className="min-w-0 flex-1 text-muted">
        <p className={state === "same" ? undefined : "font-medium text-ink"}>
          {look.label} {source.cluster === instance.cluster ? stackName(source) : source.cluster}
        </p>
        {differences.slice(0, mostShown).map((part) => (
          <p key={part.name}>
            {part.name}: {part.here} here, {part.source} there
          </p>
        ))}
        {differences.length > mostShown && <p>and {differences.length - mostShown} more</p>}
        {state === "behind" && differences.length === 0 && <p>Its manifests have changed since the last promotion.</p>}
      </div>
      {state !== "same" && mayRequest && (
        <PromoteButton source={source} target={instance} variant={state === "behind" ? "primary" : "quiet"} />
      )}
    </div>
  );
}

type ButtonProps = { source: StackId; target: StackId; variant: "primary" | "quiet" };

function PromoteButton({ source, target: { cluster, namespace, stack }, variant }: ButtonProps): ReactNode {
  return (
    <ButtonLink
      href={stackPath(source, `/promote?${new URLSearchParams({ cluster, namespace, stack })}`)}
      aria-label={`Promote ${stackName(source)} from ${source.cluster} to ${cluster}`}
      prefetch={false}
      size="small"
      variant={variant}
    >
      <ArrowUpRight /> Promote
    </ButtonLink>
  );
}
