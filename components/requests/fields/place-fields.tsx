import type { ReactNode } from "react";
import type { Draft } from "@/components/requests/request-form";
import { ClusterField } from "./cluster-field";
import { NamespaceField } from "./namespace-field";

export function PlaceFields({ clusters, draft }: { clusters: string[]; draft: Draft }): ReactNode {
  return (
    <>
      <ClusterField
        clusters={clusters}
        value={draft.cluster}
        error={draft.errors.cluster}
        onChange={(cluster) => draft.set("cluster", cluster)}
      />
      <NamespaceField draft={draft} />
    </>
  );
}
