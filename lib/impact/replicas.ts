import { numberAt } from "@/lib/kube/json";
import type { Step } from "@/lib/plan/plan";

export type ReplicaChange = { step: Step; from: number; to: number };

export function replicaChanges(steps: Step[]): ReplicaChange[] {
  return steps.flatMap((step) => {
    const [from, to] = [numberAt(step.before, "spec", "replicas"), numberAt(step.after, "spec", "replicas")];
    return from === undefined || to === undefined || from === to ? [] : [{ step, from, to }];
  });
}
