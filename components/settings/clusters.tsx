import { CircleCheck, CircleHelp, LoaderCircle, Server, Unplug } from "lucide-react";
import type { ReactNode } from "react";
import { useClusters, useClusterStatus } from "@/components/api/clusters";
import { ClusterChip } from "@/components/plans/cluster-chip";
import { StateBadge, type Look } from "@/components/ui/badge";
import { Section } from "@/components/ui/card";
import { Empty, Loaded } from "@/components/ui/states";
import { Cell, Table } from "@/components/ui/table";
import type { ClusterStatus, ClusterView } from "@/lib/wire/clusters";

const headings = [{ label: "Name" }, { label: "State" }, { label: "Details" }, { label: "You may see", wide: true }];

export function Clusters(): ReactNode {
  const clusters = useClusters();
  return (
    <Section
      title="Clusters"
      lead="The operator supplies each one as a kubeconfig context, or as the Pod's service account."
    >
      <Loaded query={clusters} what="the clusters" rows={1}>
        {(items) =>
          items.length === 0 ? (
            <Empty icon={Server} title="There is no cluster that you may see">
              Clusters and grants are both set in the configuration file.
            </Empty>
          ) : (
            <Table label="Clusters" headings={headings}>
              {items.map((cluster) => (
                <ClusterRow key={cluster.name} cluster={cluster} />
              ))}
            </Table>
          )
        }
      </Loaded>
    </Section>
  );
}

function reachability(status: ClusterStatus | undefined, error: Error | null): Look & { details?: string } {
  if (error) return { label: "Unknown", tone: "warn", icon: CircleHelp, details: error.message };
  if (!status) return { label: "Checking", tone: "neutral", icon: LoaderCircle, spins: true };
  return status.reachable
    ? { label: "Reachable", tone: "good", icon: CircleCheck, details: `Kubernetes ${status.version}` }
    : { label: "Unreachable", tone: "bad", icon: Unplug, details: status.why };
}

function ClusterRow({ cluster: { name, wholeCluster } }: { cluster: ClusterView }): ReactNode {
  const { data, error } = useClusterStatus(name);
  const { details, ...look } = reachability(data, error);
  return (
    <tr>
      <Cell>
        <ClusterChip cluster={name} small />
      </Cell>
      <Cell>
        <StateBadge look={look} />
      </Cell>
      <Cell className="text-muted">{details}</Cell>
      <Cell wide className="text-muted">
        {wholeCluster ? "The whole cluster" : "Some namespaces"}
      </Cell>
    </tr>
  );
}
