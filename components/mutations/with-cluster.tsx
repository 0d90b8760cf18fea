import { Lock } from "lucide-react";
import type { ReactNode } from "react";
import { useClusters } from "@/components/api/clusters";
import { useMe } from "@/components/shell/me";
import { Page } from "@/components/ui/page";
import { Empty, Loaded } from "@/components/ui/states";
import { useUrlState } from "@/components/ui/use-url-state";
import { hasRole } from "@/lib/workflow/grants";

/** Rules are cluster-scoped, so both reading and requesting them take a grant over the whole cluster. */
export type Access = { cluster: string; mayRead: boolean; mayRequest: boolean };

/** Gives its children the cluster that the address names, or else the first, and what this person may do there. */
export function WithCluster({ children }: { children: (access: Access) => ReactNode }): ReactNode {
  const me = useMe();
  const wanted = useUrlState().get("cluster");
  const clusters = useClusters();
  const found = clusters.data?.find(({ name }) => !wanted || name === wanted);
  if (found) {
    const cluster = found.name;
    return children({ cluster, mayRead: found.wholeCluster, mayRequest: hasRole(me, "requester", { cluster }) });
  }
  return (
    <Page title="Mutations">
      <Loaded query={clusters} what="the clusters">
        {() => (
          <Empty icon={Lock} title="There is no cluster here that you may see">
            Ask an admin to add you to a group that has a grant.
          </Empty>
        )}
      </Loaded>
    </Page>
  );
}
