import { jsonEqual, objectsAt, type JsonObject } from "@/lib/kube/json";
import { controllerOf } from "@/lib/kube/metadata";
import { toleratesNode } from "@/lib/kube/scheduling";
import { isKind } from "@/lib/kube/target";
import type { Step } from "@/lib/plan/plan";
import type { Inquiry } from "./check";
import { podsOnNode } from "./node-pods";
import { isOwnedSetRemoval, isPodRemoval } from "./workloads";

async function ofNode(inquiry: Inquiry, { target, effect, before, after }: Step): Promise<JsonObject[]> {
  const taints = objectsAt(after, "spec", "taints").filter(
    (taint) =>
      taint.effect === "NoExecute" && !objectsAt(before, "spec", "taints").some((had) => jsonEqual(had, taint)),
  );
  if (effect !== "delete" && taints.length === 0) return [];
  return (await podsOnNode(inquiry, target.name)).filter((pod) => {
    const owner = controllerOf(pod)?.kind;
    if (owner === "DaemonSet" || owner === "Node") return false;
    // A toleration with a time limit only puts the deletion off.
    const tolerations = objectsAt(pod, "spec", "tolerations").filter((one) => one.tolerationSeconds === undefined);
    return effect === "delete" || !toleratesNode({ tolerations }, { spec: { taints } });
  });
}

/** The Pods that a step removes from under a workload that stays: by name, with their node, or with their ReplicaSet. */
export async function podsRemovedBy(inquiry: Inquiry, step: Step): Promise<JsonObject[]> {
  const { target, before } = step;
  if (!before) return [];
  // The step holds no status.
  if (isPodRemoval(step)) return [(await inquiry.reads.get(target)) ?? before];
  if (isKind(target, "", "Node")) return ofNode(inquiry, step);
  if (!isOwnedSetRemoval(step)) return [];
  const pods = await inquiry.reads.list("", "Pod", target.namespace);
  return pods.filter((pod) => controllerOf(pod)?.uid === step.basis?.uid);
}
