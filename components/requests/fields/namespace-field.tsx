import { useEffect, type ReactNode } from "react";
import { useNamespaces } from "@/components/api/clusters";
import type { Draft } from "@/components/requests/request-form";
import { SuggestingField } from "./text-field";

export function NamespaceField({ draft }: { draft: Draft }): ReactNode {
  const { data = [], error } = useNamespaces(draft.cluster);
  const names = data.filter(({ mayRequest }) => mayRequest).map(({ name }) => name);
  const only = names.length === 1 ? names[0] : undefined;
  const { suggest } = draft;
  useEffect(() => suggest("namespace", only), [suggest, only]);
  return (
    <SuggestingField
      draft={draft}
      field="namespace"
      label="Namespace"
      hint={error ? "The namespaces could not be listed." : undefined}
      suggestions={names.map((value) => ({ value }))}
    />
  );
}
