import { withObject } from "@/lib/actions/locate";
import { blocked, onlyStep, type Planning } from "@/lib/actions/planning";
import { previewOperation } from "@/lib/actions/preview";
import { findResource } from "@/lib/cluster/cluster";
import type { IntentOf } from "@/lib/intents/intent";
import { withField } from "@/lib/kube/field-path";
import { nameOf } from "@/lib/kube/metadata";
import { ruleApiVersion, ruleDefinition, ruleGroup, ruleKind, rulePlural } from "@/lib/mutation/definition";
import { readRules } from "@/lib/mutation/read-rules";
import type { Draft } from "@/lib/plan/plan";
import { inStack, previewOwnObject } from "./own-objects";

export async function planInstall(planning: Planning): Promise<Draft> {
  return { title: "Install the MutationRule CRD", ...(await previewOwnObject(planning, ruleDefinition)) };
}

export async function planRuleApply(planning: Planning, { rule }: IntentOf<"mutation-rule-apply">): Promise<Draft> {
  const title = "Write a mutation rule";
  const { manifests, findings } = readRules(rule);
  if (findings.length > 0) return { title, steps: [], findings };
  const [manifest, ...others] = manifests;
  if (!manifest || others.length > 0)
    return { title, ...blocked("invalid-rule", "Give exactly one rule. Several go in a stack.") };
  if (!(await findResource(planning.cluster, { apiVersion: ruleApiVersion, kind: ruleKind }))) {
    return {
      title,
      ...blocked("unknown-kind", `The cluster ${planning.cluster.name} has no ${ruleKind} CRD. Install it first.`),
    };
  }
  const object = withField(manifest.object, ["metadata", "namespace"], undefined);
  const preview = await previewOwnObject(planning, object, true);
  return {
    ...preview,
    title: `${onlyStep(preview)?.effect === "create" ? "Create" : "Edit"} mutation rule ${nameOf(object)}`,
  };
}

export async function planRuleDelete(planning: Planning, { name }: IntentOf<"mutation-rule-delete">): Promise<Draft> {
  const preview = await withObject(
    planning,
    { kind: `${rulePlural}.${ruleGroup}`, name },
    ({ target, live }) => inStack(planning, live) ?? previewOperation(planning, target, { verb: "delete" }, live),
  );
  return { ...preview, title: `Delete mutation rule ${name}` };
}
