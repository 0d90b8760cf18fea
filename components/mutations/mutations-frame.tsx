import type { ReactNode } from "react";
import { useClusters } from "@/components/api/clusters";
import { ClusterChip } from "@/components/plans/cluster-chip";
import { FilterSelect } from "@/components/ui/filter-select";
import { Page } from "@/components/ui/page";
import { Tabs } from "@/components/ui/tabs";
import { useUrlState } from "@/components/ui/use-url-state";
import { mutationsPath } from "./paths";

type Props = { cluster: string; tab: "rules" | "playground"; children: ReactNode };

export function MutationsFrame({ cluster, tab, children }: Props): ReactNode {
  const url = useUrlState();
  const { data: clusters = [] } = useClusters();
  const picker =
    clusters.length > 1 ? (
      <FilterSelect
        label="Cluster"
        value={cluster}
        options={clusters.map(({ name }) => ({ value: name }))}
        onChange={(chosen) => url.set({ cluster: chosen })}
      />
    ) : (
      <ClusterChip cluster={cluster} />
    );
  return (
    <Page title="Mutations" aside={picker}>
      <Tabs
        label="Mutations"
        tabs={[
          { label: "Rules", href: mutationsPath(cluster), current: tab === "rules" },
          { label: "Playground", href: mutationsPath(cluster, "playground"), current: tab === "playground" },
        ]}
      />
      {children}
    </Page>
  );
}
