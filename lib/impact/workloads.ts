import { jsonEqual, type JsonObject } from "@/lib/kube/json";
import { controllerOf, hasCondition, isTerminating } from "@/lib/kube/metadata";
import { podTemplateOf, podTemplatePath } from "@/lib/kube/pod-template";
import { isKind, targetKey, targetOfObject, type Target } from "@/lib/kube/target";
import { isActivePod, podCountOf, workloadOfPod } from "@/lib/kube/workload";
import { isRemoval, subresourceOf, writingSteps, type Step } from "@/lib/plan/plan";
import { listAfter, resultOf } from "./after";
import { oncePerPlan, type Inquiry } from "./check";
import { gather } from "./gather";

/** A step on something that runs Pods, with the whole object on both sides and its count of Pods. */
export type WorkloadChange = {
  step: Step;
  target: Target;
  before?: JsonObject;
  after?: JsonObject;
  from: number;
  to: number;
  /** Every Pod from now on differs from the earlier ones. */
  renewed: boolean;
};

export function runsPods({ apiVersion, kind }: Target): boolean {
  return kind !== "PodTemplate" && podTemplatePath({ apiVersion, kind }) !== undefined;
}

export function isPodRemoval({ target, effect }: Step): boolean {
  return isRemoval(effect) && isKind(target, "", "Pod");
}

async function changeOf({ reads }: Inquiry, step: Step): Promise<WorkloadChange[]> {
  const { target, effect, operation } = step;
  const needsLive = step.before && (subresourceOf(operation) || target.kind === "DaemonSet");
  const live = needsLive ? await reads.get(target) : undefined;
  const before = resultOf({ ...step, effect: "update", after: step.before }, live);
  const after = resultOf(step, live);
  // A Pod or a Job is edited in place, and starts nothing by it.
  const isTemplate = target.kind !== "Pod" && target.kind !== "Job";
  const differs = isTemplate && !jsonEqual(before && podTemplateOf(before), after && podTemplateOf(after));
  const renewed = after !== undefined && (effect !== "update" || differs);
  return [{ step, target, before, after, from: podCountOf(before), to: podCountOf(after), renewed }];
}

export const workloadChanges = oncePerPlan((inquiry: Inquiry) =>
  gather(
    writingSteps(inquiry).filter(
      (step) => runsPods(step.target) && !isPodRemoval(step) && !inquiry.blocked.has(step.id),
    ),
    (step) => changeOf(inquiry, step),
  ),
);

export function startsPods({ from, to, renewed }: WorkloadChange): boolean {
  return to > 0 && (renewed || to > from);
}

export type Workload = { target: Target; object: JsonObject };
export type OwnedPod = { owner: Target; pod: JsonObject };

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

/** A CronJob stands for its Jobs, whose names come and go. */
function isSpentJob(object: JsonObject): boolean {
  const isOver = hasCondition(object, "Complete") || hasCondition(object, "Failed");
  return object.kind === "Job" && (isOver || controllerOf(object)?.kind === "CronJob");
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
