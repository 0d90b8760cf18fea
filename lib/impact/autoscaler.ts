import { numberAt, textAt, type JsonObject } from "@/lib/kube/json";
import { nameOf } from "@/lib/kube/metadata";
import { describeTarget, isKind, splitApiVersion, targetOfObject, type Target } from "@/lib/kube/target";
import type { Finding } from "@/lib/plan/finding";
import type { Check } from "./check";
import type { Reads } from "./reads";
import { replicaChanges, type ReplicaChange } from "./replicas";

export async function autoscalerOf(reads: Reads, target: Target): Promise<JsonObject | undefined> {
  if (target.namespace === undefined) return undefined;
  return (await reads.list("autoscaling", "HorizontalPodAutoscaler", target.namespace)).find((autoscaler) => {
    const scaled = (key: string): string => textAt(autoscaler, "spec", "scaleTargetRef", key) ?? "";
    return (
      scaled("name") === target.name && isKind(target, splitApiVersion(scaled("apiVersion")).group, scaled("kind"))
    );
  });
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

export const autoscalerCheck: Check = {
  question: "whether an autoscaler manages the replicas",
  async run({ reads, steps }) {
    const findings: Finding[] = [];
    for (const change of replicaChanges(steps)) {
      const { target } = change.step;
      const autoscaler = await autoscalerOf(reads, target);
      if (!autoscaler) continue;
      const message = `The autoscaler ${nameOf(autoscaler)} manages ${describeTarget(target)}. ${consequence(autoscaler, change)}`;
      findings.push({
        code: "hpa-managed",
        severity: "warning",
        target,
        related: [targetOfObject(autoscaler)],
        message,
      });
    }
    return findings;
  },
};
