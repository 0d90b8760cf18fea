import type { JsonObject } from "@/lib/kube/json";
import { isKind, targetKey, targetOfObject } from "@/lib/kube/target";
import type { Scene } from "./check";

/** The objects of one kind as they will be once the whole plan is written. */
export async function listAfter(
  { reads, steps }: Pick<Scene, "reads" | "steps">,
  group: string,
  kind: string,
  namespace: string | undefined,
): Promise<JsonObject[]> {
  const planned = steps.filter(
    ({ target }) => isKind(target, group, kind) && (namespace === undefined || target.namespace === namespace),
  );
  const plannedIds = new Set(planned.map(({ id }) => id));
  const live = await reads.list(group, kind, namespace);
  return [
    ...live.filter((object) => !plannedIds.has(targetKey(targetOfObject(object)))),
    ...planned.flatMap<JsonObject>(({ after }) => after ?? []),
  ];
}
