import { isBuiltInGroup } from "@/lib/kube/resource";
import { groupOf, type Target } from "@/lib/kube/target";
import { isRemoval, type Step } from "./plan";

// This only orders writes. What a kind is, and whether it is served, always comes from the cluster.
const stages = {
  containers: ["CustomResourceDefinition", "Namespace"],
  configuration: [
    ...["PriorityClass", "RuntimeClass", "StorageClass", "VolumeAttributesClass", "IngressClass", "DeviceClass"],
    ...["CSIDriver", "PersistentVolume", "ResourceQuota", "LimitRange", "NetworkPolicy"],
    ...["ServiceAccount", "Role", "ClusterRole", "ConfigMap"],
  ],
  // A token Secret is deleted if its ServiceAccount is missing. A Pod only learns of the Services that precede it.
  referrers: ["RoleBinding", "ClusterRoleBinding", "Secret", "PersistentVolumeClaim", "Service"],
  workloads: [],
  customResources: [],
  // Registered before its server runs, a webhook would refuse the rest of the stack.
  admission: [
    ...["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "APIService"],
    ...["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"],
    ...["MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"],
  ],
};
const order: string[][] = Object.values(stages);

function applyStage(target: Target): number {
  if (!isBuiltInGroup(groupOf(target))) {
    return order.indexOf(target.kind.endsWith("Class") ? stages.configuration : stages.customResources);
  }
  const listed = order.findIndex((kinds) => kinds.includes(target.kind));
  if (listed >= 0) return listed;
  return order.indexOf(target.kind.endsWith("Class") ? stages.configuration : stages.workloads);
}

/** Removals come last, in reverse order. */
export function stageOf({ target, effect }: Pick<Step, "target" | "effect">): number {
  return isRemoval(effect) ? 2 * order.length - applyStage(target) : applyStage(target);
}

/** The steps of one stage are written side by side, and only once the stage before it is done. */
export function inStages<Some extends Pick<Step, "target" | "effect">>(steps: Some[]): Some[][] {
  const grouped: Some[][] = [];
  for (const step of steps) (grouped[stageOf(step)] ??= []).push(step);
  return Object.values(grouped);
}
