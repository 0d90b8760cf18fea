import type { Json } from "@/lib/kube/json";
import type { Fix, Severity } from "@/lib/plan/finding";
import type { FindingCode } from "@/lib/plan/finding-codes";

/** A finding before it has a target and a line. It is a blocker unless it says otherwise. */
export type Issue = { code: FindingCode; path: (string | number)[]; message: string; severity?: Severity; fix?: Fix };

/** A name for a message, cut short so that a huge one cannot flood it. */
export function quoted(name: string): string {
  return JSON.stringify(name.length > 80 ? `${name.slice(0, 80)}…` : name);
}

/** Explains a value that should have been text, without showing it. */
export function notText(value: Json): string {
  if (typeof value === "object") return `must be text, and is a ${Array.isArray(value) ? "list" : "mapping"}.`;
  const reading = typeof value === "boolean" ? "yes, no, on, off, true and false as booleans" : "it as a number";
  return `must be text, and without quotes YAML reads ${reading}. Put it in quotes.`;
}
