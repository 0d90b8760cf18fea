import type { ReactNode } from "react";
import { useClusters, useNamespaces } from "@/components/api/clusters";
import { FilterSelect } from "@/components/ui/filter-select";
import { useUrlState } from "@/components/ui/use-url-state";

/** The `cluster` and `namespace` of the address. */
export function PlaceFilters(): ReactNode {
  const url = useUrlState();
  const { data: clusters = [] } = useClusters();
  const cluster = url.get("cluster") || (clusters.length === 1 ? clusters[0]?.name : undefined);
  const { data: namespaces = [] } = useNamespaces(cluster);
  return (
    <>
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
    </>
  );
}
