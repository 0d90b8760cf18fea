import { dig, objectsAt, textAt, type JsonObject } from "./json";
import { podAmounts, type Amounts } from "./pod-resources";
import { selectorMatches } from "./selectors";

function isInScope(quota: JsonObject, spec: JsonObject, isBestEffort: boolean): boolean {
  const scopes = dig(quota, "spec", "scopes");
  const matchExpressions = [
    ...(Array.isArray(scopes) ? scopes.map((key) => ({ key, operator: "Exists" })) : []),
    ...objectsAt(quota, "spec", "scopeSelector", "matchExpressions").map((one) => ({ ...one, key: one.scopeName })),
  ];
  return selectorMatches(
    { matchExpressions },
    {
      [isBestEffort ? "BestEffort" : "NotBestEffort"]: "",
      [spec.activeDeadlineSeconds === undefined ? "NotTerminating" : "Terminating"]: "",
      PriorityClass: textAt(spec, "priorityClassName"),
    },
  );
}

/** What one Pod takes from a quota, under each name that a quota can have for it. */
export function quotaCharge(quota: JsonObject, spec: JsonObject | undefined, limitRanges: JsonObject[]): Amounts {
  const requests = podAmounts(spec, "requests", limitRanges);
  if (!spec || !isInScope(quota, spec, !requests.get("cpu") && !requests.get("memory"))) return new Map();
  const prefixed = (prefix: string, amounts: Amounts): [string, number][] =>
    [...amounts].map(([resource, amount]) => [`${prefix}.${resource}`, amount]);
  return new Map([
    ["pods", 1000],
    ["count/pods", 1000],
    ...requests,
    ...prefixed("requests", requests),
    ...prefixed("limits", podAmounts(spec, "limits", limitRanges)),
  ]);
}
