import { ruleApiVersion, ruleDefinition, rulePlural } from "@/lib/mutation/definition";
import { eventually } from "./installation";
import type { Kube } from "./kube";

export const rulesPath = `/apis/${ruleApiVersion}/${rulePlural}`;
const definitionPath = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${rulePlural}.countersign.dev`;

/** Any number of tests may do this at once. */
export async function installRuleKind(admin: Kube) {
  await eventually(() => admin.apply(definitionPath, ruleDefinition));
  await eventually(() => admin.get(rulesPath));
}
