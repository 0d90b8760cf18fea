import { stringify } from "yaml";
import type { Json } from "@/lib/kube/json";

/** Lines are never folded, so that a small edit stays a small diff. Kubernetes reads YAML 1.1, where `on` is true. */
export function yamlText(value: Json): string {
  return stringify(value, { lineWidth: 0, aliasDuplicateObjects: false, blockQuote: "literal", compat: "yaml-1.1" });
}

/** A field's value. A string keeps its quotes only where it could be taken for something else, such as a number. */
export function valueText(value: Json | undefined): string | undefined {
  if (value === undefined) return undefined;
  return typeof value === "string" && value.includes("\n") ? value : yamlText(value).replace(/\n$/, "");
}
