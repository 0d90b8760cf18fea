import { isBudgetRefusal, type ClusterError } from "@/lib/cluster/error";
import { dryRun } from "@/lib/cluster/write";
import { describeTarget, isKind } from "@/lib/kube/target";
import type { Finding } from "@/lib/plan/finding";
import type { Check } from "./check";

/** The budget's own account, which names it and gives its counts. */
export function budgetReason({ causes }: ClusterError): string {
  return causes.map(({ message }) => `${message.replace(/\.$/, "")}.`).join(" ");
}

/** A plain delete ignores budgets, so the cluster is asked what it would say to an eviction. */
export const disruptionBudgetCheck: Check = {
  question: "whether a disruption budget protects the Pod",
  async run({ cluster, steps }) {
    const findings: Finding[] = [];
    for (const { target, effect } of steps) {
      if (effect !== "delete" || !isKind(target, "", "Pod")) continue;
      try {
        await dryRun(cluster, { verb: "evict", target, body: {} });
      } catch (error) {
        if (!isBudgetRefusal(error)) throw error;
        const message = `Deleting ${describeTarget(target)} goes past its disruption budget. ${budgetReason(error)} Scale the workload up first, unless it can do with fewer Pods.`;
        findings.push({ code: "disruption-budget", severity: "warning", target, message });
      }
    }
    return findings;
  },
};
