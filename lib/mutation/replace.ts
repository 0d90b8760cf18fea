import { isJsonObject, member, type Json, type JsonObject } from "@/lib/kube/json";

export function withoutNulls(value: Json): Json {
  if (Array.isArray(value)) return value.filter((item) => item !== null).map(withoutNulls);
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, inner = null]) => (inner === null ? [] : [[key, withoutNulls(inner)]])),
  );
}

/** The same map if no field differs. Undefined removes a field. */
export function withFields(map: JsonObject, fields: [string, Json | undefined][]): JsonObject {
  const changed = fields.filter(([key, value]) => value !== member(map, key));
  if (changed.length === 0) return map;
  const result = { ...map, ...Object.fromEntries(changed) };
  for (const [key, value] of changed) if (value === undefined) delete result[key];
  return result;
}

/** `replace` at a location. */
export function swap(template: Json): Json | undefined {
  return template === null ? undefined : withoutNulls(template);
}

/** `replace` with no location: maps merge, and all else is swapped. */
export function overlay(current: Json | undefined, template: Json): Json | undefined {
  if (!isJsonObject(template)) return swap(template);
  const base = isJsonObject(current) ? current : {};
  const fields = Object.entries(template);
  const result = withFields(
    base,
    fields.map(([key, inner = null]) => [key, overlay(member(base, key), inner)]),
  );
  // Removing a field is no reason to make the map that would have held it.
  return result === base && fields.length > 0 ? current : result;
}
