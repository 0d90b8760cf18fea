import type { JsonObject } from "@/lib/kube/json";
import { controllerOf, hasCondition, isTerminating } from "@/lib/kube/metadata";
import { isKind, targetKey, targetOfObject, type Target } from "@/lib/kube/target";
import { isActivePod, workloadOfPod } from "@/lib/kube/workload";
import { isRemoval } from "@/lib/plan/plan";
import { listAfter } from "./after";
import { oncePerPlan, type Inquiry } from "./check";
import { gather } from "./gather";

export type Workload = { target: Target; object: JsonObject };

type OwnedPod = { owner: Target; pod: JsonObject };

export const activePods = oncePerPlan(async ({ reads }: Inquiry, namespace: string | undefined): Promise<OwnedPod[]> =>
  (await reads.list("", "Pod", namespace)).filter(isActivePod).map((pod) => ({ owner: workloadOfPod(pod), pod })),
);

const kinds = [
  ["apps", "Deployment"],
  ["apps", "StatefulSet"],
  ["apps", "DaemonSet"],
  ["batch", "CronJob"],
  ["batch", "Job"],
] as const;

export function isOver(job: JsonObject): boolean {
  return hasCondition(job, "Complete") || hasCondition(job, "Failed");
}

/** A CronJob stands for its Jobs, whose names come and go. */
function isSpentJob(object: JsonObject): boolean {
  return object.kind === "Job" && (isOver(object) || controllerOf(object)?.kind === "CronJob");
}

/** What runs Pods in a namespace once the plan is written. A controller of another kind is shown by one of its Pods. */
export const workloadsAfter = oncePerPlan(async (inquiry: Inquiry, namespace: string): Promise<Workload[]> => {
  const [objects, pods] = await Promise.all([
    gather(kinds, ([group, kind]) => listAfter(inquiry, group, kind, namespace)),
    activePods(inquiry, namespace),
  ]);
  const others = new Map(
    pods
      .filter(({ owner }) => !kinds.some(([group, kind]) => isKind(owner, group, kind)))
      .map(({ owner, pod }) => [targetKey(owner), { target: owner, object: pod }]),
  );
  for (const { target, effect } of inquiry.steps) if (isRemoval(effect)) others.delete(targetKey(target));
  return [
    ...objects
      .filter((object) => !isSpentJob(object) && !isTerminating(object))
      .map((object) => ({ target: targetOfObject(object), object })),
    ...others.values(),
  ];
});
