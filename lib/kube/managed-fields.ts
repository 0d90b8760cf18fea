import { itemKeyValue, type FieldPath } from "./field-path";
import { isJsonObject, jsonEqual, member, objectsAt, textAt, type Json, type JsonObject } from "./json";

function owns(fields: Json | undefined, [part, ...rest]: FieldPath, throughParent: boolean): boolean {
  if (!isJsonObject(fields)) return false;
  if (part === undefined) return true;
  const ownsInside = (inner: Json | undefined): boolean =>
    (throughParent && jsonEqual(inner, {})) || owns(inner, rest, throughParent);
  if (typeof part === "string") return ownsInside(member(fields, `f:${part}`));
  return Object.entries(fields).some(([key, inner]) => {
    if (!key.startsWith("k:")) return false;
    const item: Json = JSON.parse(key.slice(2));
    return part.every(([name, value]) => itemKeyValue(item, name) === value) && ownsInside(inner);
  });
}

/** The manager that last set this field. A field that was removed has none. */
export function managerOf(object: JsonObject, path: FieldPath): string | undefined {
  const newestFirst = objectsAt(object, "metadata", "managedFields").sort((a, b) =>
    String(b.time ?? "").localeCompare(String(a.time ?? "")),
  );
  // A set with no members is a value that is replaced as one, or just an empty map that others have since filled.
  const owner =
    newestFirst.find(({ fieldsV1 }) => owns(fieldsV1, path, false)) ??
    newestFirst.find(({ fieldsV1 }) => owns(fieldsV1, path, true));
  return textAt(owner, "manager");
}
