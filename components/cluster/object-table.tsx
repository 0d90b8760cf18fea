import type { ReactNode } from "react";
import { useObjects, type Collection } from "@/components/api/objects";
import { Section } from "@/components/ui/card";
import { Loaded, LoadMore } from "@/components/ui/states";
import { Table, type Heading } from "@/components/ui/table";
import { textAt, type JsonObject } from "@/lib/kube/json";
import { nameOf, uidOf } from "@/lib/kube/metadata";
import type { ApiResource } from "@/lib/kube/resource";
import type { Listing } from "./listings";
import { matchesFilter } from "./name-filter";
import { ObjectRow } from "./object-row";

type Props = { listing: Listing; collection: Collection & { resource: ApiResource }; filter: string };

export function ObjectTable({ listing, collection, filter }: Props): ReactNode {
  // The API server can select by label, but not by a part of a name.
  const byLabel = filter.includes("=");
  const query = useObjects(collection, { query: byLabel ? { labelSelector: filter } : {}, poll: true });
  const isSought = (object: JsonObject): boolean =>
    matchesFilter(
      { kind: collection.resource.kind, namespace: textAt(object, "metadata", "namespace"), name: nameOf(object) },
      filter,
    );
  const { title, columns } = listing;
  const headings: Heading[] = [
    { label: "Name", className: "lg:w-[29%]" },
    { label: "State", silent: listing.stateless, className: "w-18 min-[22rem]:w-28 sm:w-32 lg:w-40" },
    ...columns.map(({ label }) => ({ label, wide: true })),
    { label: "Created", wide: true, className: "w-32" },
    { label: "Requests", silent: true, className: "w-px lg:w-48" },
  ];

  return (
    <Section title={title}>
      <Loaded query={query} what={`the ${title}`} rows={2}>
        {(objects) => {
          const shown = byLabel ? objects : objects.filter(isSought);
          return (
            <>
              {shown.length === 0 ? (
                <p className="rounded-lg border border-dashed px-3 py-3 text-muted">
                  {filter ? `No ${title} match the filter.` : `There are no ${title} here.`}
                </p>
              ) : (
                <Table label={title} headings={headings}>
                  {shown.map((object) => (
                    <ObjectRow
                      key={uidOf(object)}
                      cluster={collection.cluster}
                      resource={collection.resource}
                      listing={listing}
                      object={object}
                    />
                  ))}
                </Table>
              )}
              {query.hasNextPage && filter && !byLabel && (
                <p className="text-center text-xs text-muted">
                  Only the first {objects.length} were searched. Load more, choose a namespace, or filter by a label.
                </p>
              )}
            </>
          );
        }}
      </Loaded>
      <LoadMore query={query} />
    </Section>
  );
}
