import { textAt, type JsonObject } from "@/lib/kube/json";

export const objectHealths = ["healthy", "progressing", "degraded", "suspended", "unknown"] as const;

/** `detail` is a clause about the object, with no capital and no full stop: "2 of 3 Pods are ready". */
export type ObjectHealth = { health: (typeof objectHealths)[number]; detail?: string };

export const healthy: ObjectHealth = { health: "healthy" };
export const progressing = (detail: string): ObjectHealth => ({ health: "progressing", detail });
export const degraded = (detail: string): ObjectHealth => ({ health: "degraded", detail });
export const suspended = (detail: string): ObjectHealth => ({ health: "suspended", detail });
export const unknown = (detail: string): ObjectHealth => ({ health: "unknown", detail });

export const unseen = progressing("its controller has not seen the change yet");

const longestMessage = 300;

/** A controller's message on one line. Some hold a whole stack trace. */
export function shortMessage(message: string): string {
  const line = message
    .slice(0, longestMessage * 4)
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
  return line.length > longestMessage ? `${line.slice(0, longestMessage).toWellFormed()}…` : line.replace(/\.$/, "");
}

/** `lead`, followed by the message or else the reason of a condition or a status. */
export function withCause(lead: string, source: JsonObject | undefined): string {
  const cause = shortMessage(textAt(source, "message") || textAt(source, "reason") || "");
  return cause ? `${lead}: ${cause}` : lead;
}
