import { isClusterError } from "@/lib/cluster/error";
import type { Finding } from "@/lib/plan/finding";
import { autoscalerCheck } from "./autoscaler";
import type { Check, Scene } from "./check";
import { dataLossCheck } from "./data-loss";
import { disruptionBudgetCheck } from "./disruption-budget";
import { noControllerCheck } from "./no-controller";
import { ruleReachCheck } from "./rule-reach";
import { scaleToZeroCheck } from "./scale-to-zero";

const checks: Check[] = [
  scaleToZeroCheck,
  autoscalerCheck,
  disruptionBudgetCheck,
  noControllerCheck,
  dataLossCheck,
  ruleReachCheck,
];

async function runCheck(check: Check, scene: Scene): Promise<Finding[]> {
  try {
    return await check.run(scene);
  } catch (error) {
    if (!isClusterError(error)) throw error;
    const message = `Could not check ${check.question}, so do not assume that all is well. ${error.message}`;
    return [{ code: "check-failed", severity: "warning", message, check: check.question }];
  }
}

export async function assessImpact(scene: Scene): Promise<Finding[]> {
  return (await Promise.all(checks.map((check) => runCheck(check, scene)))).flat();
}
