import type { ChangeSummary } from "@/lib/wire/changes";

/** Scripts depend on these numbers. */
export const endingCodes = {
  healthy: 0,
  rejected: 10,
  withdrawn: 11,
  expired: 12,
  stale: 13,
  failed: 14,
  cancelled: 15,
  degraded: 16,
  reverted: 17,
  overtaken: 18,
  timeout: 19,
} as const;

export type Ending = keyof typeof endingCodes;

/** Undefined while there is more to wait for. */
export function endingOf({ status, health, healthFinal }: ChangeSummary): Ending | undefined {
  if (status === "pending" || status === "approved" || status === "running") return undefined;
  // The server stops watching a rollout once a later change has written to the same objects.
  const ending = status !== "succeeded" ? status : health !== "progressing" ? health : healthFinal && "overtaken";
  // With no number, a status from a newer server would exit as a success.
  if (ending && !Object.hasOwn(endingCodes, ending))
    throw new Error(`The change is ${ending}, which this version does not know.`);
  return ending;
}
