import { describeTarget } from "@/lib/kube/target";
import type { Check } from "./check";
import { replicaChanges } from "./replicas";

export const scaleToZeroCheck: Check = {
  question: "whether a workload stops",
  run: ({ steps }) =>
    replicaChanges(steps)
      .filter(({ to }) => to === 0)
      .map(({ step: { target } }) => ({
        code: "scale-to-zero",
        severity: "warning",
        target,
        message: `${describeTarget(target)} will have no Pods, and will serve nothing until it is scaled up again. Make sure that nothing depends on it.`,
      })),
};
