import { numberAt, objectAt, textAt, type JsonObject } from "@/lib/kube/json";
import { isTerminating, nameOf } from "@/lib/kube/metadata";
import { isKind, targetKey, type Target } from "@/lib/kube/target";
import { withMetadata } from "@/lib/plan/attempt";
import { subresourceOf, type Step } from "@/lib/plan/plan";
import { oncePerPlan, type Scene } from "./check";

type Planned = Pick<Scene, "reads" | "steps">;

const stepsByTarget = oncePerPlan(
  ({ steps }: Pick<Scene, "steps">) => new Map(steps.map((step) => [targetKey(step.target), step])),
);

export function stepOn(scene: Pick<Scene, "steps">, target: Target): Step | undefined {
  const step = stepsByTarget(scene).get(targetKey(target));
  return step?.effect === "unchanged" ? undefined : step;
}

/** The whole object that a step leaves. A step holds no status, and a step on `/scale` holds only the Scale. */
export function resultOf({ target, operation, effect, after }: Step, live?: JsonObject): JsonObject | undefined {
  if (!after) return undefined;
  if (subresourceOf(operation)) {
    return live && { ...live, spec: { ...objectAt(live, "spec"), replicas: numberAt(after, "spec", "replicas") ?? 0 } };
  }
  const placed = withMetadata(after, { namespace: target.namespace });
  return live?.status && effect !== "replace" ? { ...placed, status: live.status } : placed;
}

/** The objects of one kind as they will be once the whole plan is written. */
export const listAfter = oncePerPlan(
  async ({ reads, steps }: Planned, group: string, kind: string, namespace: string | undefined) => {
    const keyOf = (object: JsonObject): string => `${textAt(object, "metadata", "namespace") ?? ""}/${nameOf(object)}`;
    const objects = new Map((await reads.list(group, kind, namespace)).map((object) => [keyOf(object), object]));
    for (const step of steps) {
      const { target } = step;
      if (!isKind(target, group, kind) || (namespace !== undefined && target.namespace !== namespace)) continue;
      const key = `${target.namespace ?? ""}/${target.name}`;
      const result = resultOf(step, objects.get(key));
      if (result) objects.set(key, result);
      else objects.delete(key);
    }
    return [...objects.values()];
  },
);

/** One object as it will be. Undefined if it will be gone, or on its way out. */
export async function getAfter(scene: Planned, target: Target): Promise<JsonObject | undefined> {
  const step = stepsByTarget(scene).get(targetKey(target));
  if (step && !subresourceOf(step.operation)) return resultOf(step);
  const live = await scene.reads.get(target);
  if (!live || isTerminating(live)) return undefined;
  return step ? resultOf(step, live) : live;
}
