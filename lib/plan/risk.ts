import { isSecret } from "@/lib/kube/masking";
import { describeTarget, groupOf, type Target } from "@/lib/kube/target";
import { ruleGroup } from "@/lib/mutation/definition";
import { codesOf } from "./finding";
import { isRemoval, writingSteps, type Draft, type Risk, type Step } from "./plan";
import { describeRemovals, removalsIn } from "./removals";

// Countersign writes with its own powers, so whoever controls these could come to control the cluster.
const guardedGroups = [
  "rbac.authorization.k8s.io",
  "admissionregistration.k8s.io",
  "apiregistration.k8s.io",
  ruleGroup,
];

function isGuarded(target: Target): boolean {
  // Deleting or narrowing the CRD would switch every rule off.
  const definesRules = target.kind === "CustomResourceDefinition" && target.name.endsWith(`.${ruleGroup}`);
  return definesRules || guardedGroups.includes(groupOf(target));
}

const highRiskFindings = new Map([
  ["data-loss", "Data will be lost"],
  ["privilege-escalation", "It widens access"],
  ["scale-to-zero", "A workload stops entirely"],
  ["disruption-budget", "It conflicts with a disruption budget"],
  ["no-controller", "A Pod will not come back"],
  ["crd-version", "Objects of a CRD can no longer be used as they are"],
  ["downtime", "A workload is down for a while"],
  ["service-loses-endpoints", "A Service stops answering"],
]);

const mediumRiskFindings = new Map([
  ["pod-refused", "New Pods will be refused"],
  ["no-capacity", "Pods may find no node"],
  ["missing-reference", "Something that is needed will be missing"],
  ["service-selects-nothing", "A Service leads nowhere"],
  ["hpa-managed", "It conflicts with an autoscaler"],
  ["other-manager", "Something else will undo it"],
  ["edit-conflict", "It overwrites a newer change"],
  ["implausible-value", "A value looks like a slip"],
  ["check-failed", "A check could not be made"],
]);

function changesGuards(plan: Pick<Draft, "steps">): boolean {
  return writingSteps(plan).some(({ target }) => isGuarded(target));
}

export function needsAdmin(plan: Pick<Draft, "steps" | "findings">): boolean {
  return changesGuards(plan) || plan.findings.flatMap(codesOf).includes("privilege-escalation");
}

/** Nobody can read the old value or the new one in the review, so a wrong one is found only by what breaks. */
function overwrittenSecretValues({ target, effect, fields }: Step): Step["fields"] {
  if (!isSecret(target) || effect !== "update") return [];
  return fields.filter(({ at, before, after }) => at[0] === "data" && before && typeof after === "string");
}

function count(items: unknown[], one: string, many: string): string {
  return items.length === 1 ? one : `${items.length} ${many}`;
}

export function assessRisk(plan: Draft): { risk: Risk; riskReasons: string[] } {
  const serious = plan.findings.filter(({ severity }) => severity !== "info");
  const high = [
    ...new Set(serious.flatMap(({ code }) => highRiskFindings.get(code) ?? [])),
    ...(serious.some(({ mayEscalate }) => mayEscalate) ? ["It may widen access"] : []),
    ...plan.steps
      .filter(({ effect }) => effect === "replace")
      .map(({ target }) => `${describeTarget(target)} is replaced`),
    ...(changesGuards(plan) ? ["It changes access or admission rules"] : []),
  ];
  const warnings = serious.filter(
    ({ code, severity }) => severity === "warning" && !highRiskFindings.has(code) && !mediumRiskFindings.has(code),
  );
  const removals = plan.steps.filter(({ effect }) => isRemoval(effect));
  const { parts, details, mayLoseMore } = removalsIn(plan.steps);
  const overwritten = plan.steps.flatMap(overwrittenSecretValues);
  const medium = [
    ...new Set(serious.flatMap(({ code }) => mediumRiskFindings.get(code) ?? [])),
    ...(removals.length > 0 ? [`It removes ${count(removals, "an object", "objects")}`] : []),
    ...(parts.length > 0 ? [`It removes ${describeRemovals(parts)}`] : []),
    ...(overwritten.length > 0
      ? [`It overwrites ${count(overwritten, "a value of a Secret", "values of Secrets")}`]
      : []),
    ...(warnings.length > 0 ? [`It has ${count(warnings, "a warning", "warnings")}`] : []),
  ];
  if (high.length > 0) return { risk: "high", riskReasons: [...high, ...medium] };
  if (medium.length > 0) return { risk: "medium", riskReasons: medium };
  if (details.length > 0) {
    return { risk: "low", riskReasons: [`It removes ${describeRemovals(details)}, and no check gave a warning`] };
  }
  const reason = mayLoseMore ? "No check gave a warning" : "Nothing is removed, and no check gave a warning";
  return { risk: "low", riskReasons: [reason] };
}
