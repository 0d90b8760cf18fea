import { FolderX } from "lucide-react";
import type { ReactNode } from "react";
import { useKinds, useNamespaces } from "@/components/api/clusters";
import { FilterInput } from "@/components/ui/filter-input";
import { FilterSelect } from "@/components/ui/filter-select";
import { Empty, Loaded } from "@/components/ui/states";
import { Tabs } from "@/components/ui/tabs";
import { useUrlState } from "@/components/ui/use-url-state";
import { namespaceFault } from "@/lib/kube/names";
import { resourcesNamed } from "@/lib/kube/resource";
import type { ClusterView } from "@/lib/wire/clusters";
import { listingTabs } from "./listings";
import { namespaceIn } from "./name-filter";
import { ObjectTable } from "./object-table";

export function ClusterObjects({ cluster: { name: cluster, wholeCluster } }: { cluster: ClusterView }): ReactNode {
  const url = useUrlState();
  const kinds = useKinds(cluster);
  const namespaces = useNamespaces(cluster);
  const tabs = listingTabs.filter((tab) => wholeCluster || !tab.wholeCluster);
  const current = tabs.find(({ tab }) => tab === url.get("tab")) ?? listingTabs[0];
  const names = (namespaces.data ?? []).map(({ name }) => name);
  const typed = namespaceIn(url.get("q"), names);
  // Someone limited to namespaces may not list across them, so one is always chosen.
  const chosen = typed || url.get("namespace") || (wholeCluster ? undefined : names[0]);
  const namespace = current.wholeCluster ? undefined : chosen;
  const nowhere = namespace === undefined ? !wholeCluster : namespaceFault(namespace) !== undefined;

  return (
    <>
      <Tabs
        label="Kinds of object"
        tabs={tabs.map(({ tab, label }) => ({
          label,
          href: url.hrefWith({ tab, q: undefined }),
          current: tab === current.tab,
        }))}
      />
      <div role="search" className="flex flex-wrap gap-2">
        <FilterInput
          label="Filter by name, namespace/name or label=value"
          value={url.get("q")}
          onChange={(q) => url.set({ q })}
        />
        {!current.wholeCluster && (
          <FilterSelect
            label="Namespace"
            any={wholeCluster ? "All namespaces" : undefined}
            value={namespace ?? ""}
            options={names.map((value) => ({ value }))}
            onChange={(value) => url.set(typed ? { namespace: value, q: undefined } : { namespace: value })}
          />
        )}
      </div>
      {nowhere ? (
        <Loaded query={namespaces} what="the namespaces">
          {() => (
            <Empty icon={FolderX} title="There is no namespace to show">
              Choose one above. If none is offered, no namespace in this cluster matches your grants.
            </Empty>
          )}
        </Loaded>
      ) : (
        <Loaded query={kinds} what="the cluster's kinds">
          {(known) => (
            <div className="space-y-6">
              {current.listings.map((listing) => {
                const [resource] = resourcesNamed(known, listing.kind);
                return (
                  resource && (
                    <ObjectTable
                      key={listing.kind}
                      listing={listing}
                      collection={{ cluster, resource, namespace }}
                      filter={url.get("q").trim()}
                    />
                  )
                );
              })}
            </div>
          )}
        </Loaded>
      )}
    </>
  );
}
