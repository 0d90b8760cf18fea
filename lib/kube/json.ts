/** Kubernetes has 64-bit integers. Those that a number cannot hold exactly are bigints. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json | undefined };

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** An own property only, so that keys such as `constructor` are ordinary data. */
export function member(value: Json | undefined, key: string): Json | undefined {
  return isJsonObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

export function dig(value: Json | undefined, ...keys: string[]): Json | undefined {
  return keys.reduce(member, value);
}

export function textAt(value: Json | undefined, ...keys: string[]): string | undefined {
  const found = dig(value, ...keys);
  return typeof found === "string" ? found : undefined;
}

export function numberAt(value: Json | undefined, ...keys: string[]): number | undefined {
  const found = dig(value, ...keys);
  return typeof found === "number" ? found : undefined;
}

export function objectAt(value: Json | undefined, ...keys: string[]): JsonObject {
  const found = dig(value, ...keys);
  return isJsonObject(found) ? found : {};
}

export function objectsAt(value: Json | undefined, ...keys: string[]): JsonObject[] {
  const found = dig(value, ...keys);
  return Array.isArray(found) ? found.filter(isJsonObject) : [];
}

export function textsAt(value: Json | undefined, ...keys: string[]): string[] {
  const list = dig(value, ...keys);
  return Array.isArray(list) ? list.filter((item) => typeof item === "string") : [];
}

export function jsonEqual(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, i) => jsonEqual(item, b[i]));
  if (!isJsonObject(a) || !isJsonObject(b)) return false;
  return (
    Object.keys(a).every((key) => jsonEqual(a[key], member(b, key))) &&
    Object.keys(b).every((key) => b[key] === undefined || member(a, key) !== undefined)
  );
}
