import type { JsonObject } from "@/lib/kube/json";
import { controllerOf, isTerminating, labelsOf } from "@/lib/kube/metadata";
import { selectorMatches, selectorQuery } from "@/lib/kube/selectors";
import { groupOf, isKind } from "@/lib/kube/target";
import { matchesPattern } from "@/lib/workflow/grants";
import { ruleGroup, ruleKind } from "./definition";
import { RuleFailure } from "./fault";
import { isCommonKind, mayMatch } from "./kinds";
import { spend } from "./limits";
import type { Rule } from "./rule";
import type { Run } from "./run";
import type { LabelSelector } from "./schema";
import { withPrefix } from "./selector-prefix";

type Check = (rule: Rule, object: JsonObject, run: Run) => string | undefined;

const byKind: Check = (rule, _object, { type, context }) => {
  if (isKind(type, ruleGroup, ruleKind)) return `No rule applies to a ${ruleKind}.`;
  if (mayMatch(rule, type, context.isBuiltIn ?? isCommonKind)) return undefined;
  const { kinds } = rule.match;
  const qualified = `${type.kind}.${groupOf(type)}`;
  if (kinds.includes(type.kind)) return `${type.kind} means the built-in kind. To match this one, write ${qualified}.`;
  const namesake = kinds.some((kind) => kind.startsWith(`${type.kind}.`));
  return `The rule is for ${kinds.join(", ")}, and this object's kind is ${namesake ? qualified : type.kind}.`;
};

const byOwner: Check = (_rule, object, { type }) => {
  const owner = isKind(type, "apps", "ReplicaSet") ? controllerOf(object) : undefined;
  return owner && `This ReplicaSet belongs to a ${owner.kind}, which would make new ones without end if it changed.`;
};

const byOperation: Check = ({ match }, object, { type, context: { operation } }) => {
  if (operation && !match.operations.includes(operation)) return `The rule's operations do not include ${operation}.`;
  if (operation !== "UPDATE") return undefined;
  if (isKind(type, "", "Pod")) return "A Pod is mutated only when it is created, since most of it cannot change.";
  return isTerminating(object) ? "The object is being deleted." : undefined;
};

/** The first requirement that the labels do not meet. */
function unmet({ matchExpressions = [] }: LabelSelector, labels: JsonObject): string | undefined {
  const found = matchExpressions.find((one) => !selectorMatches({ matchExpressions: [one] }, labels));
  return found && selectorQuery({ matchExpressions: [found] });
}

const byNamespace: Check = ({ match: { namespaces, namespaceSelector } }, object, run) => {
  const { namespace } = run;
  if (!namespaces && !namespaceSelector) return undefined;
  if (namespace === undefined) return "The rule is for certain namespaces, and this object is in none.";
  if (namespaces && !namespaces.some((pattern) => matchesPattern(pattern, namespace))) {
    return `The rule is for the namespaces ${namespaces.join(", ")}, and this object is in ${namespace}.`;
  }
  const failed = namespaceSelector && unmet(withPrefix(namespaceSelector), labelsOf(run.namespaceObject(object) ?? {}));
  return failed && `The labels of the namespace ${namespace} do not meet "${failed}".`;
};

const byLabels: Check = ({ match: { selector } }, object, { context }) => {
  const failed = selector && unmet(withPrefix(selector, context.settings), labelsOf(object));
  return failed && `The object's labels do not meet "${failed}".`;
};

const byCondition: Check = ({ condition, match }, object, run) => {
  const holds = condition ? condition(run.scope(object)) : true;
  if (typeof holds !== "boolean") throw new RuleFailure("The condition must give true or false.");
  return holds ? undefined : `The condition is false: ${match.condition}`;
};

const checks = [byKind, byOwner, byOperation, byNamespace, byLabels, byCondition];

/** Why the rule does not match, or undefined if it does. */
export function mismatch(rule: Rule, object: JsonObject, run: Run): string | undefined {
  spend(run.budget, 10 + rule.match.kinds.length + (rule.match.namespaces?.length ?? 0));
  for (const check of checks) {
    const reason = check(rule, object, run);
    if (reason) return reason;
  }
  return undefined;
}
