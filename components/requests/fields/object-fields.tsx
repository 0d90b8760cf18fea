import { useEffect, type ReactNode } from "react";
import type { Draft, Values } from "@/components/requests/request-form";
import { useWorkloadTarget, WorkloadFields } from "./workload-fields";

/** The target of `ObjectFields`. A namespace that was typed for another kind does not follow to a cluster-scoped one. */
export function objectIn({ namespace, kind, name, clusterScoped }: Values): object {
  return { namespace: clusterScoped ? undefined : (namespace ?? ""), kind, name };
}

/** Any object of a kind that takes this verb. */
export function ObjectFields({ draft, verb }: { draft: Draft; verb: string }): ReactNode {
  const clusterScoped = useWorkloadTarget(draft).collection.resource?.namespaced === false;
  const { suggest } = draft;
  useEffect(() => suggest("clusterScoped", clusterScoped ? "true" : undefined), [suggest, clusterScoped]);
  return <WorkloadFields draft={draft} accepts={({ verbs }) => verbs.includes(verb)} clusterScoped={clusterScoped} />;
}
