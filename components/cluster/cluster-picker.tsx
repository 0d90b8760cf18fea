import type { ReactNode } from "react";
import { useClusters } from "@/components/api/clusters";
import { ClusterChip, EnvironmentChip } from "@/components/plans/cluster-chip";
import { FilterSelect } from "@/components/ui/filter-select";

/** Heads a page that is about one cluster. */
export function ClusterPicker({ value, onChange }: { value: string; onChange: (cluster: string) => void }): ReactNode {
  const { data: clusters = [] } = useClusters();
  const chosen = clusters.find(({ name }) => name === value);
  if (chosen && clusters.length === 1) return <ClusterChip cluster={value} />;
  return (
    <div className="flex items-center gap-2">
      <EnvironmentChip environment={chosen?.environment} />
      <FilterSelect
        label="Cluster"
        value={value}
        options={clusters.map(({ name }) => ({ value: name }))}
        onChange={onChange}
      />
    </div>
  );
}
