import type { Planning, Preview } from "@/lib/actions/planning";
import { refusalFinding } from "@/lib/actions/preview";
import { isRefusal, type ClusterError } from "@/lib/cluster/error";
import { dryRun } from "@/lib/cluster/write";
import type { JsonObject } from "@/lib/kube/json";
import { describeTarget, type Target } from "@/lib/kube/target";
import type { Finding } from "@/lib/plan/finding";
import type { Apply } from "@/lib/plan/plan";
import { stepByBody } from "./by-body";
import { stackManager } from "./owner";

/**
 * For an apply that got a 422. The wording of "immutable" varies by kind, so the cluster is asked instead: if the only
 * thing against creating the object is that it exists, the new object is valid and a replace would help.
 */
export async function previewReplace(
  { cluster }: Planning,
  target: Target,
  operation: Apply,
  live: JsonObject,
  refusal: ClusterError,
): Promise<Preview | undefined> {
  const create = { verb: "create", target, body: operation.object, manager: stackManager(operation.owner) } as const;
  const answer = await dryRun(cluster, create).catch((error: unknown) =>
    isRefusal(error) ? error : Promise.reject(error),
  );
  if (!isRefusal(answer) || answer.reason !== "AlreadyExists") {
    if (!operation.replace || !isRefusal(answer)) return undefined;
    return { steps: [stepByBody(target, operation, live)], findings: [refusalFinding(target, answer)] };
  }
  // The message quotes the whole value, which for a Job's template is thousands of characters.
  const paths = [...new Set(refusal.causes.flatMap(({ field }) => field ?? []))];
  const what = `${paths.join(" and ") || "A field"} of ${describeTarget(target)} cannot be changed in place`;
  const finding: Finding = {
    code: "immutable-field",
    target,
    path: paths[0],
    severity: operation.replace ? "warning" : "blocker",
    message: operation.replace
      ? `${what}, so the object is deleted and created again. Its dependents, and fields that others set, go with it.`
      : `${what}. Keep the old value, use a new name, or choose to replace the object, which deletes it first.`,
  };
  const step = stepByBody(target, operation, live, operation.replace);
  if (!operation.replace) return { steps: [step], findings: [finding] };
  const preconditions = { uid: step.basis?.uid, resourceVersion: step.basis?.resourceVersion };
  const write = { verb: "delete", target, body: { preconditions } } as const;
  return { steps: [{ ...step, effect: "replace", verified: true, write }], findings: [finding] };
}
