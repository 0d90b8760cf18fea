import type { ReactNode } from "react";
import { ClusterField } from "@/components/requests/fields/cluster-field";
import { NamespaceField } from "@/components/requests/fields/namespace-field";
import { TextField } from "@/components/requests/fields/text-field";
import type { Draft } from "@/components/requests/request-form";

export function StackFields({ clusters, draft }: { clusters: string[]; draft: Draft }): ReactNode {
  return (
    <>
      <ClusterField
        clusters={clusters}
        value={draft.cluster}
        error={draft.errors.cluster}
        onChange={(cluster) => draft.set("cluster", cluster)}
      />
      <NamespaceField draft={draft} />
      <TextField draft={draft} field="stack" label="Stack name" autoCapitalize="none" spellCheck={false} />
    </>
  );
}
