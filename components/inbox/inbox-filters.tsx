import type { ReactNode } from "react";
import { useClusters, useNamespaces } from "@/components/api/clusters";
import { statusLooks } from "@/components/changes/status";
import { FilterInput } from "@/components/ui/filter-input";
import { FilterSelect } from "@/components/ui/filter-select";
import { useUrlState } from "@/components/ui/use-url-state";
import { statuses } from "@/lib/workflow/change";

const statusOptions = [
  { value: "pending,approved,running", label: "Open" },
  ...statuses.map((value) => ({ value, label: statusLooks[value].label })),
];

export function InboxFilters({ withStatus }: { withStatus: boolean }): ReactNode {
  const url = useUrlState();
  const { data: clusters = [] } = useClusters();
  const cluster = url.get("cluster") || (clusters.length === 1 ? clusters[0]?.name : undefined);
  const { data: namespaces = [] } = useNamespaces(cluster);
  return (
    <div role="search" className="flex flex-wrap gap-2">
      <FilterInput label="Search changes" value={url.get("q")} onChange={(q) => url.set({ q })} />
      {withStatus && (
        <FilterSelect
          label="Status"
          any="Any status"
          value={url.get("status")}
          options={statusOptions}
          onChange={(status) => url.set({ status })}
        />
      )}
      {(clusters.length > 1 || url.get("cluster")) && (
        <FilterSelect
          label="Cluster"
          any="All clusters"
          value={url.get("cluster")}
          options={clusters.map(({ name }) => ({ value: name }))}
          onChange={(chosen) => url.set({ cluster: chosen, namespace: undefined })}
        />
      )}
      {(cluster || url.get("namespace")) && (
        <FilterSelect
          label="Namespace"
          any="All namespaces"
          value={url.get("namespace")}
          options={namespaces.map(({ name }) => ({ value: name }))}
          onChange={(namespace) => url.set({ namespace })}
        />
      )}
    </div>
  );
}
