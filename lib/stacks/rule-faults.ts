import { nameOf } from "@/lib/kube/metadata";
import { isKind } from "@/lib/kube/target";
import type { Manifest } from "@/lib/manifests/manifest";
import { ruleGroup, ruleKind } from "@/lib/mutation/definition";
import { describeFault, parseRule } from "@/lib/mutation/rule";
import type { Finding } from "@/lib/plan/finding";
import { typeOf } from "./kinds";

/** The CRD's schema cannot check a location or an expression, so a rule among a stack's manifests is checked here. */
export function ruleFaults({ object, file, lineOf }: Manifest): Finding[] {
  const parsed = isKind(typeOf(object), ruleGroup, ruleKind) ? parseRule(object) : undefined;
  if (!parsed || "rule" in parsed) return [];
  return parsed.faults.map((fault) => {
    const message = `Rule ${nameOf(object)}, ${describeFault(fault)}`;
    return { code: "invalid-rule", severity: "blocker", message, file, line: lineOf(fault.path) };
  });
}
