import { expect } from "vitest";
import type { JsonObject } from "@/lib/kube/json";
import { ruleApiVersion, ruleKind } from "@/lib/mutation/definition";
import { parseRule, type Rule } from "@/lib/mutation/rule";

export function ruleObject(name: string, mutations: unknown[], match: object = {}, spec: object = {}) {
  const object = {
    apiVersion: ruleApiVersion,
    kind: ruleKind,
    metadata: { name },
    spec: { match: { kinds: ["Pod"], ...match }, mutations, ...spec },
  };
  return object as typeof object & JsonObject;
}

export function rule(...written: Parameters<typeof ruleObject>): Rule {
  const parsed = parseRule(ruleObject(...written));
  expect(parsed).not.toHaveProperty("faults");
  return (parsed as { rule: Rule }).rule;
}

export const merge = (location: string | undefined, template: unknown) => ({ action: "merge", location, template });
export const replace = (location: string | undefined, template: unknown) => ({ action: "replace", location, template });

export function pod(spec: object = {}, metadata: object = {}) {
  return { apiVersion: "v1", kind: "Pod", metadata: { name: "web", ...metadata }, spec } as JsonObject;
}
