import { textAt, type JsonObject } from "@/lib/kube/json";
import { podSpecOf } from "@/lib/kube/pod-template";
import { powersOf } from "@/lib/kube/rbac";
import { describeTarget, targetOfObject } from "@/lib/kube/target";
import type { Finding } from "@/lib/plan/finding";
import { writingSteps, type Step } from "@/lib/plan/plan";
import { rbac, roleOf, subjectsOf } from "./access";
import { getAfter, listAfter, stepOn } from "./after";
import type { Check, Inquiry } from "./check";
import { gather } from "./gather";
import { isScheduledAnyway } from "./privilege";
import { distinct, listed } from "./words";

function accountOf(workload: JsonObject | undefined): string {
  const spec = workload && podSpecOf(workload);
  return textAt(spec, "serviceAccountName") || textAt(spec, "serviceAccount") || "default";
}

async function judge(inquiry: Inquiry, step: Step): Promise<Finding[]> {
  const { target, before, after } = step;
  const account = accountOf(after);
  if (account === "default" || account === accountOf(before) || (await isScheduledAnyway(inquiry, step))) return [];
  const names = [
    `ServiceAccount ${target.namespace}/${account}`,
    `User system:serviceaccount:${target.namespace}:${account}`,
  ];
  const bindings = await gather(["RoleBinding", "ClusterRoleBinding"], (kind) =>
    listAfter(inquiry, rbac, kind, undefined),
  );
  // The check of roles speaks for a binding that the plan creates.
  const held = bindings.filter(
    (binding) =>
      subjectsOf(binding).some((subject) => names.includes(subject)) &&
      stepOn(inquiry, targetOfObject(binding))?.effect !== "create",
  );
  const grants = await gather(held, async (binding) => {
    const role = roleOf(binding);
    const powers = role ? powersOf(await getAfter(inquiry, role)) : [];
    return role && powers.length > 0 ? [{ powers, through: [targetOfObject(binding), role] }] : [];
  });
  if (grants.length === 0) return [];
  const message = `${describeTarget(target)} will run as ServiceAccount ${account}, which can ${listed(grants.flatMap(({ powers }) => powers))}. Make sure that the image is trusted, or use an account with less.`;
  const related = distinct(grants.flatMap(({ through }) => through));
  return [{ code: "privilege-escalation", severity: "warning", target, related, message }];
}

/** Naming an account that is already bound gives a Pod its powers, with no change to RBAC. */
export const accountCheck: Check = {
  question: "what the Pods' ServiceAccount can do",
  run: (inquiry) => gather(writingSteps(inquiry), (step) => judge(inquiry, step)),
};
