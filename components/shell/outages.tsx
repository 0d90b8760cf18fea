import { Unplug } from "lucide-react";
import type { ReactNode } from "react";
import { useClusters, useClusterStatus } from "@/components/api/clusters";
import { useLiveChanges } from "@/components/api/use-live-changes";
import { ClusterChip } from "@/components/plans/cluster-chip";

/** Says on every page when what it shows may be out of date. */
export function Outages(): ReactNode {
  const connected = useLiveChanges();
  const { data: clusters = [] } = useClusters();
  if (!connected)
    return <Banner>The connection to Countersign is lost, so this page is not live. Reconnecting…</Banner>;
  return clusters.map(({ name }) => <ClusterOutage key={name} cluster={name} />);
}

function ClusterOutage({ cluster }: { cluster: string }): ReactNode {
  const { data: status } = useClusterStatus(cluster);
  if (status?.reachable !== false) return null;
  return (
    <Banner>
      The cluster <ClusterChip cluster={cluster} small /> cannot be reached. Stored changes still show, but nothing can
      be planned or applied there until it is back.
    </Banner>
  );
}

function Banner({ children }: { children: ReactNode }): ReactNode {
  return (
    <div role="status" className="flex justify-center gap-2 border-b border-warn/25 bg-warn-soft px-4 py-2">
      <Unplug className="mt-0.5 text-warn" />
      <p>{children}</p>
    </div>
  );
}
