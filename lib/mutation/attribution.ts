import { diffObjects } from "@/lib/diff/diff";
import type { FieldPath } from "@/lib/kube/field-path";
import type { Turn } from "./passes";

function sameSegment(a: FieldPath[number], b: FieldPath[number]): boolean {
  if (typeof a === "string" || typeof b === "string") return a === b;
  // Two diffs of one list may need different keys to tell its items apart.
  const shared = a.filter(([key]) => b.some(([other]) => other === key));
  return shared.length > 0 && shared.every(([key, value]) => b.some((other) => other[0] === key && other[1] === value));
}

/** Whether one path is the other, or lies inside it. */
export function overlap(a: FieldPath, b: FieldPath): boolean {
  return a.every((segment, i) => b[i] === undefined || sameSegment(segment, b[i]));
}

export function fieldsChanged({ before, after }: Pick<Turn, "before" | "after">): FieldPath[] {
  return diffObjects(before, after).map(({ at }) => at);
}

export function touches(fields: FieldPath[], path: FieldPath): boolean {
  return fields.some((field) => overlap(field, path));
}
