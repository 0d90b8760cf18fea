import { printFieldPath, type FieldPath } from "@/lib/kube/field-path";
import type { JsonObject } from "@/lib/kube/json";
import { isSecret, isSecretValue, mask, maskSecret } from "@/lib/kube/masking";
import type { Target } from "@/lib/kube/target";
import type { FieldView, PlanView, StepView } from "@/lib/wire/plans";
import { worstFirst, type Finding } from "./finding";
import type { Field, Plan, Step } from "./plan";
import { needsAdmin } from "./risk";

function viewField(target: Target, { at, before, after, deferred, reordered }: Field): FieldView {
  const masked = isSecret(target) && (isSecretValue(at, before) || isSecretValue(at, after));
  return {
    path: printFieldPath(at),
    ...(before === undefined ? {} : { before: masked ? mask : before }),
    ...(after === undefined || deferred ? {} : { after: masked ? mask : after }),
    ...(masked ? { masked } : {}),
    ...(deferred ? { deferred } : {}),
    ...(reordered ? { reordered } : {}),
  };
}

function viewDocuments({ target, effect, fields, before, after }: Step): { before?: JsonObject; after?: JsonObject } {
  if (effect === "unchanged") return {};
  if (!isSecret(target)) return { before, after };
  // Two equal masks would make a changed value look unchanged in the YAML view.
  const changed = new Set(fields.filter((field) => field.before !== undefined).map(({ at }) => printFieldPath(at)));
  const maskAfter = (path: FieldPath): string => (changed.has(printFieldPath(path)) ? "(hidden, changed)" : mask);
  return { before: before && maskSecret(before), after: after && maskSecret(after, maskAfter) };
}

function viewStep(step: Step): StepView {
  const { id, target, effect, verified, fields } = step;
  return {
    id,
    target,
    effect,
    verified,
    fields: fields.map((field) => viewField(target, field)),
    ...viewDocuments(step),
  };
}

function viewFinding(finding: Finding, maySee: (target: Target) => boolean): Finding {
  const { code, severity, target, related = [] } = finding;
  if (related.every(maySee) && (!target || maySee(target))) return finding;
  const message = `A check (${code}) concerns objects that your grants do not cover. An approver with wider grants can read it.`;
  return { code, severity, message, ...(target && maySee(target) ? { target } : {}) };
}

/** The only form in which a plan leaves the server: Secrets masked, and cut down to what this viewer may see. */
export function viewPlan(plan: Plan, maySee: (target: Target) => boolean): PlanView {
  const { title, digest, risk, riskReasons } = plan;
  return {
    title,
    digest,
    risk,
    riskReasons,
    needsAdmin: needsAdmin(plan),
    steps: plan.steps.filter(({ target }) => maySee(target)).map(viewStep),
    findings: worstFirst(plan.findings).map((finding) => viewFinding(finding, maySee)),
  };
}
