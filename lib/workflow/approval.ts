import { Problem } from "@/lib/wire/problem";
import type { ChangeState } from "./change";

type Approval = { digest: string; now: Date; validForMs: number };

/** What an allowed approval does to a change. Nothing, while it still needs others. */
export function approve(
  change: ChangeState,
  { digest, now, validForMs }: Approval,
): Partial<Pick<ChangeState, "status" | "dueAt" | "expiresAt">> {
  if (digest !== change.digest) {
    throw new Problem("digest-mismatch", "The plan is no longer the one that you read. Review the new plan first.");
  }
  if (change.approverIds.length + 1 < change.requiredApprovals) return {};

  // The approver saw the time that a scheduled change runs at, so the approval lasts from then.
  const start = typeof change.run === "string" ? now : new Date(Math.max(now.getTime(), Date.parse(change.run.at)));
  // A time is often a maintenance window. Once it has passed, a person decides when to run.
  const isLate = typeof change.run !== "string" && Date.parse(change.run.at) < now.getTime();
  return {
    status: "approved",
    dueAt: change.run === "manual" || isLate ? null : start,
    expiresAt: new Date(start.getTime() + validForMs),
  };
}
