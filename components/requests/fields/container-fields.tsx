import { useEffect, type ReactNode } from "react";
import { useObject } from "@/components/api/objects";
import type { Draft } from "@/components/requests/request-form";
import { placedContainers, type PlacedContainer } from "@/lib/kube/containers";
import type { JsonObject } from "@/lib/kube/json";
import type { ApiResource } from "@/lib/kube/resource";
import { SuggestingField } from "./text-field";
import { useWorkloadTarget, WorkloadFields } from "./workload-fields";

// This only chooses what to suggest. The server takes any object that has the container.
export function hasEditableTemplate({ group, kind }: ApiResource): boolean {
  return ["apps/Deployment", "apps/StatefulSet", "apps/DaemonSet", "batch/CronJob"].includes(`${group}/${kind}`);
}

function useContainers(draft: Draft): PlacedContainer[] {
  const { collection, name } = useWorkloadTarget(draft);
  const { data } = useObject(collection, name);
  return data ? placedContainers(data) : [];
}

/** What `ContainerFields` has chosen, as it is now. */
export function useContainer(draft: Draft): JsonObject | undefined {
  return useContainers(draft).find(({ name }) => name === draft.values.container)?.container;
}

export function ContainerFields({ draft }: { draft: Draft }): ReactNode {
  const names = useContainers(draft).map(({ name }) => name);
  const [first] = names;
  const { suggest } = draft;
  useEffect(() => suggest("container", first), [suggest, first]);
  return (
    <>
      <WorkloadFields draft={draft} accepts={hasEditableTemplate} />
      <SuggestingField
        draft={draft}
        field="container"
        label="Container"
        suggestions={names.map((value) => ({ value }))}
      />
    </>
  );
}
