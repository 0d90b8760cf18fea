import { dig, member, objectAt, objectsAt, textAt, type JsonObject } from "./json";

type Requirement = { key: string; operator: string; values: string[] };

function requirementsOf(selector: JsonObject): Requirement[] {
  return [
    ...Object.entries(objectAt(selector, "matchLabels")).map(([key, value]) => ({
      key,
      operator: "In",
      values: [String(value)],
    })),
    ...objectsAt(selector, "matchExpressions").map((expression) => {
      const values = dig(expression, "values");
      return {
        key: textAt(expression, "key") ?? "",
        operator: textAt(expression, "operator") ?? "",
        values: Array.isArray(values) ? values.map(String) : [],
      };
    }),
  ];
}

export function selectorMatches(selector: JsonObject, labels: JsonObject): boolean {
  return requirementsOf(selector).every(({ key, operator, values }) => {
    const label = member(labels, key);
    if (operator === "Exists") return label !== undefined;
    if (operator === "DoesNotExist") return label === undefined;
    const listed = typeof label === "string" && values.includes(label);
    return operator === "In" ? listed : operator === "NotIn" && !listed;
  });
}

/** A label selector in the form that the `labelSelector` query parameter takes. */
export function selectorQuery(selector: JsonObject): string {
  return requirementsOf(selector)
    .map(({ key, operator, values }) => {
      if (operator === "Exists") return key;
      if (operator === "DoesNotExist") return `!${key}`;
      return `${key} ${operator.toLowerCase()} (${values.join(",")})`;
    })
    .join(",");
}
