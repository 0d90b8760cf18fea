import { printFieldPath } from "@/lib/kube/field-path";
import { objectAt, type JsonObject } from "@/lib/kube/json";
import type { Target } from "@/lib/kube/target";
import type { Basis, Field, Operation, Step } from "./plan";

/** One exact request to a cluster. Preconditions are part of the body. */
export type Write = { verb: Operation["verb"]; target: Target; subresource?: string; body: JsonObject };

/** A write as it is stored before it is sent, with what is needed to tell later whether it landed. */
export type Attempt = { write: Write; basis: Basis; expected: Field[] };

function withValue(object: JsonObject, [key, ...rest]: string[], value: string): JsonObject {
  if (key === undefined) return object;
  return { ...object, [key]: rest.length === 0 ? value : withValue(objectAt(object, key), rest, value) };
}

export function writeOf(target: Target, operation: Operation, basis: Basis, now: Date): Write {
  const preconditions = { uid: basis.uid, resourceVersion: basis.resourceVersion };
  if (operation.verb !== "patch") return { verb: operation.verb, target, body: { preconditions } };
  const { subresource, patch, timestampAt = [] } = operation;
  // To the millisecond, so that two restarts within a second are still two.
  const stamped = withValue(patch, timestampAt, now.toISOString());
  const body = { ...stamped, metadata: { ...objectAt(stamped, "metadata"), ...preconditions } };
  return { verb: "patch", target, subresource, body };
}

export function isTimestampField(operation: Operation, field: Field): boolean {
  return operation.verb === "patch" && printFieldPath(field.at) === printFieldPath(operation.timestampAt ?? []);
}

export function attemptOf({ target, operation, fields }: Step, basis: Basis, now: Date): Attempt {
  const expected = fields.map((field) =>
    isTimestampField(operation, field) ? { at: field.at, after: now.toISOString() } : field,
  );
  return { write: writeOf(target, operation, basis, now), basis, expected };
}
