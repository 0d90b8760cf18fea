import { Server, ShieldAlert } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { twMerge } from "tailwind-merge";
import { useEnvironments } from "@/components/api/clusters";
import { isProduction } from "@/lib/workflow/environments";

/** `small` is for a row of a list, where a filled chip on each would drown the rest. */
type Size = { small?: boolean };

/** Production differs from the others in its icon, its outline and its capitals, and not only in colour. */
function surfaceOf(environment: string | undefined, small: boolean): string {
  if (environment === undefined) return small ? "border-0 px-0 text-ink" : "border-ink bg-ink text-canvas";
  if (!isProduction(environment)) return "border-dashed border-muted bg-sunken text-ink";
  return small ? "border-bad bg-bad-soft text-bad" : "border-bad-solid bg-bad-solid text-white";
}

function Chip({ cluster, environment, small = false }: Size & { cluster?: string; environment?: string }): ReactNode {
  const Icon = isProduction(environment) ? ShieldAlert : Server;
  const name = cluster === environment ? undefined : cluster;
  return (
    <span
      className={twMerge(
        "relative -top-px inline-flex max-w-full items-center border align-middle tracking-normal wrap-anywhere",
        small ? "gap-1 rounded px-1 text-xs font-medium" : "ml-0.5 gap-1.5 rounded-md px-2 py-px text-sm font-semibold",
        surfaceOf(environment, small),
      )}
    >
      {(environment || !small) && <Icon className={small ? "size-3" : "size-3.5"} />}
      {cluster && !small && <span className="sr-only">cluster </span>}
      {name}
      {name && environment && <span aria-hidden> · </span>}
      {environment && (
        <span className={isProduction(environment) ? "shrink-0 uppercase" : "shrink-0"}>{environment}</span>
      )}
    </span>
  );
}

/** A cluster with its environment, wherever a page names one, so that nobody takes one cluster for another. */
export function ClusterChip({ cluster, small }: Size & { cluster: string }): ReactNode {
  return <Chip cluster={cluster} environment={useEnvironments().get(cluster)} small={small} />;
}

export function ClusterChips({ clusters, small }: Size & { clusters: string[] }): ReactNode {
  return clusters.map((cluster, index) => (
    <Fragment key={cluster}>
      {index > 0 && (small ? ", " : " ")}
      <ClusterChip cluster={cluster} small={small} />
    </Fragment>
  ));
}

/** For a heading over several clusters, or beside a picker that names the cluster. */
export function EnvironmentChip({ environment }: { environment: string | undefined }): ReactNode {
  return environment && <Chip environment={environment} />;
}
