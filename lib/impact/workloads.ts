import { jsonEqual, numberAt, objectAt, type JsonObject } from "@/lib/kube/json";
import { controllerOf } from "@/lib/kube/metadata";
import { podSpecOf, podTemplateOf, podTemplatePath } from "@/lib/kube/pod-template";
import { selectsNode } from "@/lib/kube/scheduling";
import { isKind, type Target } from "@/lib/kube/target";
import { paceOf, podCountOf } from "@/lib/kube/workload";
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

/** Its Deployment makes it again, so its Pods are displaced, not gone. */
export function isOwnedSetRemoval({ target, effect, before }: Step): boolean {
  return effect === "delete" && isKind(target, "apps", "ReplicaSet") && controllerOf(before) !== undefined;
}

/** Resuming a rollout, or lowering its partition, restarts the Pods that still have an earlier template. */
async function releasesRollout({ reads }: Inquiry, { target, before, after }: Step): Promise<boolean> {
  if (!before || !after) return false;
  const [was, now] = [paceOf(before), paceOf(after)];
  const partition = (one: JsonObject): number =>
    numberAt(one, "spec", "updateStrategy", "rollingUpdate", "partition") ?? 0;
  if (!was || !now || now.held || (!was.held && partition(after) >= partition(before))) return false;
  const status = objectAt(await reads.get(target), "status");
  const updated = numberAt(status, "updatedReplicas") ?? numberAt(status, "updatedNumberScheduled") ?? 0;
  return updated < (numberAt(status, "replicas") ?? numberAt(status, "currentNumberScheduled") ?? 0);
}

/** A DaemonSet's status counts the nodes that it selected until now. */
async function leavesEveryNode(inquiry: Inquiry, { target, before, after }: Step): Promise<boolean> {
  const [was, now] = [before && podSpecOf(before), after && podSpecOf(after)];
  if (target.kind !== "DaemonSet" || !was || !now) return false;
  if (["nodeSelector", "affinity"].every((key) => jsonEqual(was[key], now[key]))) return false;
  return !(await listAfter(inquiry, "", "Node", undefined)).some((node) => selectsNode(now, node));
}

async function changeOf(inquiry: Inquiry, step: Step): Promise<WorkloadChange[]> {
  const { target, effect, operation } = step;
  const needsLive = step.before && (subresourceOf(operation) || target.kind === "DaemonSet");
  const live = needsLive ? await inquiry.reads.get(target) : undefined;
  const before = resultOf({ ...step, effect: "update", after: step.before }, live);
  const idle = (await leavesEveryNode(inquiry, step)) && { status: { desiredNumberScheduled: 0 } };
  const after = resultOf(step, idle || live);
  // A Pod or a Job is edited in place, and starts nothing by it.
  const isTemplate = target.kind !== "Pod" && target.kind !== "Job";
  const differs = isTemplate && !jsonEqual(before && podTemplateOf(before), after && podTemplateOf(after));
  const renewed = after !== undefined && (effect !== "update" || differs || (await releasesRollout(inquiry, step)));
  return [{ step, target, before, after, from: podCountOf(before), to: podCountOf(after), renewed }];
}

export const workloadChanges = oncePerPlan((inquiry: Inquiry) =>
  gather(
    writingSteps(inquiry).filter(
      (step) =>
        runsPods(step.target) && !isPodRemoval(step) && !isOwnedSetRemoval(step) && !inquiry.blocked.has(step.id),
    ),
    (step) => changeOf(inquiry, step),
  ),
);

export function startsPods({ from, to, renewed }: Pick<WorkloadChange, "from" | "to" | "renewed">): boolean {
  return to > 0 && (renewed || to > from);
}
