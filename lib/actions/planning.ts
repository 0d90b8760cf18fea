import type { Cluster } from "@/lib/cluster/cluster";
import type { Config } from "@/lib/config/schema";
import type { Reads } from "@/lib/impact/reads";
import type { Target } from "@/lib/kube/target";
import type { Finding } from "@/lib/plan/finding";
import type { Draft, Step } from "@/lib/plan/plan";

/** What a planner works with. */
export type Planning = {
  cluster: Cluster;
  config: Config;
  reads: Reads;
  /** Throws unless the requester may change this target. It is called before a target is read. */
  authorise(target: Target): void;
};

export type Preview = Pick<Draft, "steps" | "findings">;

export function blocked(code: string, message: string, target?: Target): Preview {
  const finding: Finding = { code, severity: "blocker", message, ...(target ? { target } : {}) };
  return { steps: [], findings: [finding] };
}

export function onlyStep({ steps }: Preview): Step | undefined {
  return steps[0];
}
