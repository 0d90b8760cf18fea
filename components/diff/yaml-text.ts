import { stringify } from "yaml";
import type { Json, JsonObject } from "@/lib/kube/json";

/** Lines are never folded, so that a small edit stays a small diff. Kubernetes reads YAML 1.1, where `on` is true. */
export function yamlText(value: Json): string {
  return stringify(value, { lineWidth: 0, aliasDuplicateObjects: false, blockQuote: "literal", compat: "yaml-1.1" });
}

/** The API server puts `kind` first in some answers and not in others, which would show as a changed line. */
export function withTypeFirst(object: JsonObject): JsonObject {
  return { apiVersion: object.apiVersion, kind: object.kind, ...object };
}

/** A field's value. A string keeps its quotes only where it could be taken for something else, such as a number. */
export function valueText(value: Json | undefined): string | undefined {
  if (value === undefined) return undefined;
  return typeof value === "string" && value.includes("\n") ? value : yamlText(value).replace(/\n$/, "");
}
