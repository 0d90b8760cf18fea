import { itemKeyValue, type FieldPath } from "./field-path";
import { isJsonObject, jsonEqual, member, objectAt, objectsAt, textAt, type Json, type JsonObject } from "./json";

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

export function isManagedBy(object: JsonObject, manager: string, path: FieldPath = []): boolean {
  const entries = objectsAt(object, "metadata", "managedFields").filter((entry) => entry.manager === manager);
  return entries.some(({ fieldsV1 }) => owns(fieldsV1, path, false)) || managerOf(object, path) === manager;
}

function union(a: Json | undefined, b: Json | undefined): JsonObject {
  if (!isJsonObject(a) || !isJsonObject(b)) return objectAt(a ?? b);
  const keys = [...new Set([...Object.keys(a), ...Object.keys(b)])];
  const merged = Object.fromEntries(keys.map((key) => [key, union(member(a, key), member(b, key))]));
  // An empty set owns the field itself. Beside members, that is written as ".".
  const ownsItself = keys.length > 0 && [a, b].some((set) => Object.keys(set).length === 0);
  return ownsItself ? { ".": {}, ...merged } : merged;
}

/** The object's managedFields with the updates of `absorbed` made part of `manager`'s apply. Undefined if there are none. */
export function absorbManagers(object: JsonObject, manager: string, absorbed: string[]): JsonObject[] | undefined {
  const entries = objectsAt(object, "metadata", "managedFields");
  const applied = entries.find((entry) => entry.manager === manager && entry.operation === "Apply");
  const moving = entries.filter(
    (entry) =>
      absorbed.includes(String(entry.manager)) &&
      entry.operation === "Update" &&
      entry.subresource === undefined &&
      // Field sets of different versions name different fields.
      entry.apiVersion === (applied ?? object).apiVersion,
  );
  if (moving.length === 0) return undefined;
  const fieldsV1 = moving.reduce((all, entry) => union(all, entry.fieldsV1), applied?.fieldsV1);
  const others = entries.filter((entry) => entry !== applied && !moving.includes(entry));
  return [{ ...(applied ?? moving[0]), manager, operation: "Apply", fieldsV1 }, ...others];
}
