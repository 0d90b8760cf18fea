import type { Guardrail } from "./policy";

/** `podSpec` is null for a kind without Pods, and `container` unless the guardrail is for each container. */
export const guardrailVariables = ["object", "podSpec", "container"];

/** CEL for a field of the security context. The container's own wins over the Pod's. */
function effective(field: string, unset: string): string {
  const from = (owner: string, otherwise: string): string =>
    `has(${owner}.securityContext) && has(${owner}.securityContext.${field}) ? ${owner}.securityContext.${field} : ${otherwise}`;
  return `(${from("container", from("podSpec", unset))})`;
}

export const starterGuardrails: Partial<Record<string, Omit<Guardrail, "name" | "match" | "severity">>> = {
  "image-tag": {
    each: "container",
    expression:
      "container.image.contains('@') || container.image.matches(':[^:/]+$') && !container.image.endsWith(':latest')",
    excusedWhileSame: "container.image",
    message:
      "Its image has no tag, or the tag latest, so what runs can change without a review. Name a version or a digest.",
  },
  "memory-limit": {
    each: "container",
    expression: "has(container.resources) && has(container.resources.limits) && has(container.resources.limits.memory)",
    message: "It has no memory limit, so it can starve the other Pods on its node. Set resources.limits.memory.",
  },
  "non-root": {
    each: "container",
    expression: `${effective("runAsUser", "-1")} > 0 || ${effective("runAsUser", "-1")} < 0 && ${effective("runAsNonRoot", "false")}`,
    message: "It may run as root. Set securityContext.runAsNonRoot, or a runAsUser other than 0.",
  },
};
