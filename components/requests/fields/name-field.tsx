import type { ReactNode } from "react";
import { useObjects } from "@/components/api/objects";
import { stateOf } from "@/components/cluster/object-state";
import type { Draft } from "@/components/requests/request-form";
import { nameOf } from "@/lib/kube/metadata";
import { SuggestingField } from "./text-field";
import { useCollection } from "./use-collection";

const mostSuggested = 250;

export function NameField({ draft, label, kind }: { draft: Draft; label: string; kind: string }): ReactNode {
  const collection = useCollection(draft, kind);
  const { resource } = collection;
  const { data, error, hasNextPage } = useObjects(collection, { query: { limit: mostSuggested } });

  function hint(): string | undefined {
    if (error) return `There are no suggestions. ${error.message}`;
    if (hasNextPage) return `Only the first ${mostSuggested} are suggested. Type any other name in full.`;
    return data?.length === 0 ? `There are no ${resource?.plural} here.` : undefined;
  }

  const suggestions = (data ?? []).map((object) => ({
    value: nameOf(object),
    note: stateOf(resource?.kind, object)?.label,
  }));
  return <SuggestingField draft={draft} field="name" label={label} hint={hint()} suggestions={suggestions} />;
}
