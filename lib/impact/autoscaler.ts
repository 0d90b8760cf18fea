import { isClusterError } from "@/lib/cluster/error";
import { numberAt, textAt, type JsonObject } from "@/lib/kube/json";
import { nameOf } from "@/lib/kube/metadata";
import { describeTarget, isKind, splitApiVersion, targetKey, targetOfObject, type Target } from "@/lib/kube/target";
import type { Finding } from "@/lib/plan/finding";
import { writingSteps } from "@/lib/plan/plan";
import { listAfter } from "./after";
import type { Check } from "./check";
import type { Reads } from "./reads";
import { replicaChanges, type ReplicaChange } from "./replicas";

export const autoscalers = ["autoscaling", "HorizontalPodAutoscaler"] as const;

export function scales(autoscaler: JsonObject, target: Target): boolean {
  const scaled = (key: string): string => textAt(autoscaler, "spec", "scaleTargetRef", key) ?? "";
  return scaled("name") === target.name && isKind(target, splitApiVersion(scaled("apiVersion")).group, scaled("kind"));
}

export async function isAutoscaled(reads: Reads, target: Target): Promise<boolean> {
  if (target.namespace === undefined) return false;
  try {
    return (await reads.list(...autoscalers, target.namespace)).some((autoscaler) => scales(autoscaler, target));
  } catch (error) {
    // The check below makes the same read, and reports that it failed.
    if (isClusterError(error)) return false;
    throw error;
  }
}

function consequence(autoscaler: JsonObject, { from, to }: ReplicaChange): string {
  const min = numberAt(autoscaler, "spec", "minReplicas") ?? 1;
  const max = numberAt(autoscaler, "spec", "maxReplicas") ?? min;
  const advice = "For a lasting effect, change the autoscaler's limits instead.";
  if (to === 0 && min > 0) return "Zero replicas switches it off, until someone scales the workload up again.";
  if (to > max) return `It allows at most ${max} replicas, and will scale back down to that. ${advice}`;
  if (to < min) return `It keeps at least ${min} replicas, and will scale back up to that. ${advice}`;
  if (from === 0) return `This switches it back on, and it will then choose between ${min} and ${max} replicas.`;
  return `It chooses between ${min} and ${max} replicas, and can undo this at any moment. ${advice}`;
}

const resetByEveryApply =
  "Its manifest has spec.replicas too, so every apply resets the count, and conflicts once the autoscaler has moved it. Remove spec.replicas from the manifest.";

export const autoscalerCheck: Check = {
  question: "whether an autoscaler manages the replicas",
  async run(scene) {
    const findings: Finding[] = [];
    const changes = new Map(replicaChanges(scene.steps).map((change) => [change.step, change]));
    const written = new Set(writingSteps(scene).map(({ id }) => id));
    for (const step of scene.steps) {
      const { target, operation } = step;
      const change = changes.get(step);
      const isInManifest = operation.verb === "apply" && numberAt(operation.object, "spec", "replicas") !== undefined;
      if (target.namespace === undefined || !(change || isInManifest)) continue;
      const autoscaler = (await listAfter(scene, ...autoscalers, target.namespace)).find((one) => scales(one, target));
      if (!autoscaler) continue;
      const related = targetOfObject(autoscaler);
      if (!written.has(step.id) && !written.has(targetKey(related))) continue;
      const effects = [
        ...(change ? [consequence(autoscaler, change)] : []),
        ...(isInManifest ? [resetByEveryApply] : []),
      ];
      const message = `The autoscaler ${nameOf(autoscaler)} manages ${describeTarget(target)}. ${effects.join(" ")}`;
      findings.push({ code: "hpa-managed", severity: "warning", target, related: [related], message });
    }
    return findings;
  },
};
