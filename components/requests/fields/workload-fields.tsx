import { useEffect, type ReactNode } from "react";
import { useKinds } from "@/components/api/clusters";
import type { Collection } from "@/components/api/objects";
import type { Draft } from "@/components/requests/request-form";
import { Field } from "@/components/ui/field";
import { Input } from "@/components/ui/inputs";
import { useDebounced } from "@/components/ui/use-debounced";
import { resourcesNamed, type ApiResource } from "@/lib/kube/resource";
import { NameField } from "./name-field";
import { NamespaceField } from "./namespace-field";
import { SuggestingField } from "./text-field";
import { useCollection } from "./use-collection";

/** The kind's own name, unless another group has a kind of that name too. */
function wordFor(resource: ApiResource, kinds: ApiResource[]): string {
  const ambiguous = resource.group !== "" && resourcesNamed(kinds, resource.kind).length > 1;
  return ambiguous ? `${resource.plural}.${resource.group}` : resource.kind;
}

/** Namespace, kind and name. `accepts` chooses the kinds to suggest. */
export function WorkloadFields({
  draft,
  accepts,
  usualKind = "Deployment",
  clusterScoped = false,
}: {
  draft: Draft;
  accepts: (kind: ApiResource) => boolean;
  usualKind?: string;
  clusterScoped?: boolean;
}): ReactNode {
  const { data: kinds = [] } = useKinds(draft.cluster);
  const { suggest } = draft;
  useEffect(() => suggest("kind", usualKind), [suggest, usualKind]);
  const suggestions = kinds
    .filter(accepts)
    .map((resource) => ({ value: wordFor(resource, kinds), note: resource.group }))
    .sort((a, b) => a.value.localeCompare(b.value));
  return (
    <>
      <div className="grid grid-cols-2 gap-3">
        {clusterScoped ? (
          <Field label="Namespace">{(control) => <Input {...control} readOnly value="(whole cluster)" />}</Field>
        ) : (
          <NamespaceField draft={draft} />
        )}
        <SuggestingField draft={draft} field="kind" label="Kind" suggestions={suggestions} />
      </div>
      <NameField draft={draft} label="Name" kind={draft.values.kind ?? ""} />
    </>
  );
}

/** What `WorkloadFields` has chosen, for reading its current values. */
export function useWorkloadTarget(draft: Draft): { collection: Collection; name: string } {
  return {
    collection: useCollection(draft, draft.values.kind ?? ""),
    name: useDebounced(draft.values.name ?? "", 200),
  };
}
