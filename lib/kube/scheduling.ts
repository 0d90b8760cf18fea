import { dig, member, objectAt, objectsAt, textAt, type JsonObject } from "./json";
import { labelsOf, nameOf } from "./metadata";
import type { Amounts } from "./pod-resources";
import { selectorMatches } from "./selectors";

function meets(requirement: JsonObject, labels: JsonObject): boolean {
  const { key, operator, values } = requirement;
  if (operator !== "Gt" && operator !== "Lt") return selectorMatches({ matchExpressions: [requirement] }, labels);
  const [label, bound] = [Number(member(labels, String(key))), Number(values)];
  return operator === "Gt" ? label > bound : label < bound;
}

function matchesTerm(term: JsonObject, node: JsonObject): boolean {
  const met = [
    ...objectsAt(term, "matchExpressions").map((one) => meets(one, labelsOf(node))),
    ...objectsAt(term, "matchFields").map((one) => meets(one, { "metadata.name": nameOf(node) })),
  ];
  return met.length > 0 && met.every(Boolean);
}

export function selectsNode(spec: JsonObject, node: JsonObject): boolean {
  const required = dig(spec, "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution");
  return (
    selectorMatches({ matchLabels: objectAt(spec, "nodeSelector") }, labelsOf(node)) &&
    (!required || objectsAt(required, "nodeSelectorTerms").some((term) => matchesTerm(term, node)))
  );
}

function tolerates({ key, operator, value, effect }: JsonObject, taint: JsonObject): boolean {
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
  return operator === "Exists" || (value ?? "") === (taint.value ?? "");
}

const cordon = { key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" };

export function toleratesNode(spec: JsonObject, node: JsonObject): boolean {
  // The taint follows `unschedulable` a moment later, so only the field is true of a planned cordon or uncordon.
  const taints = objectsAt(node, "spec", "taints").filter(({ key }) => key !== cordon.key);
  return [...taints, ...(dig(node, "spec", "unschedulable") === true ? [cordon] : [])]
    .filter(({ effect }) => effect !== "PreferNoSchedule")
    .every((taint) => objectsAt(spec, "tolerations").some((toleration) => tolerates(toleration, taint)));
}

export function mayRunOn(spec: JsonObject, node: JsonObject): boolean {
  return selectsNode(spec, node) && toleratesNode(spec, node);
}

export function usesDefaultScheduler(spec: JsonObject): boolean {
  return (textAt(spec, "schedulerName") ?? "default-scheduler") === "default-scheduler" && !spec.nodeName;
}

/** How many Pods with these requests fit in what is free. */
export function howManyFit(requests: Amounts, free: Amounts): number {
  const fits = [...requests].map(([resource, each]) => (each > 0 ? (free.get(resource) ?? 0) / each : Infinity));
  return Math.max(0, Math.floor(Math.min(...fits)));
}
