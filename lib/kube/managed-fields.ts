import { itemKeyValue, type FieldPath } from "./field-path";
import { isJsonObject, member, objectsAt, textAt, type Json, type JsonObject } from "./json";

function owns(fields: Json | undefined, [part, ...rest]: FieldPath): boolean {
  if (!isJsonObject(fields)) return false;
  // A set with no members stands for the whole value, as for a list that is replaced as one.
  if (part === undefined || Object.keys(fields).length === 0) return true;
  if (typeof part === "string") return owns(member(fields, `f:${part}`), rest);
  return Object.entries(fields).some(([key, inner]) => {
    if (!key.startsWith("k:")) return false;
    const item: Json = JSON.parse(key.slice(2));
    return part.every(([name, value]) => itemKeyValue(item, name) === value) && owns(inner, rest);
  });
}

/** The manager that last set this field. A field that was removed has none. */
export function managerOf(object: JsonObject, path: FieldPath): string | undefined {
  const owners = objectsAt(object, "metadata", "managedFields")
    .filter(({ fieldsV1 }) => owns(fieldsV1, path))
    .sort((a, b) => String(b.time ?? "").localeCompare(String(a.time ?? "")));
  return textAt(owners[0], "manager");
}
