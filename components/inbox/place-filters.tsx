import type { ReactNode } from "react";
import { useClusters, usePlaces } from "@/components/api/clusters";
import { FilterSelect } from "@/components/ui/filter-select";
import { useUrlState } from "@/components/ui/use-url-state";
import { describeCluster, environmentsOf } from "@/lib/workflow/environments";

function optionsOf(names: string[]): { value: string }[] {
  return [...new Set(names)].map((value) => ({ value }));
}

/** The `cluster` and `namespace` of the address. It offers where changes were, since history outlasts a namespace. */
export function PlaceFilters({ moreNamespaces = [] }: { moreNamespaces?: string[] }): ReactNode {
  const url = useUrlState();
  const { data: configured = [] } = useClusters();
  const { data: places = [] } = usePlaces();
  const environments = environmentsOf(configured);
  const cluster = url.get("cluster");
  const clusters = optionsOf([...configured.map(({ name }) => name), ...places.map((place) => place.cluster)]);
  const namespaces = places.flatMap((place) => (!cluster || place.cluster === cluster ? (place.namespace ?? []) : []));
  return (
    <>
      {(clusters.length > 1 || cluster) && (
        <FilterSelect
          label="Cluster"
          any="All clusters"
          value={cluster}
          options={clusters.map(({ value }) => ({ value, label: describeCluster(value, environments.get(value)) }))}
          onChange={(chosen) => url.set({ cluster: chosen, namespace: undefined })}
        />
      )}
      <FilterSelect
        label="Namespace"
        any="All namespaces"
        value={url.get("namespace")}
        options={optionsOf([...namespaces, ...moreNamespaces].sort())}
        onChange={(namespace) => url.set({ namespace })}
      />
    </>
  );
}
