import type { ReactNode } from "react";
import { ClusterPicker } from "@/components/cluster/cluster-picker";
import { Page } from "@/components/ui/page";
import { Tabs } from "@/components/ui/tabs";
import { useUrlState } from "@/components/ui/use-url-state";
import { mutationsPath } from "./paths";

type Props = { cluster: string; tab: "rules" | "playground"; children: ReactNode };

export function MutationsFrame({ cluster, tab, children }: Props): ReactNode {
  const url = useUrlState();
  const picker = <ClusterPicker value={cluster} onChange={(chosen) => url.set({ cluster: chosen })} />;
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
