import type { Run } from "@/lib/intents/submission";
import type { Place } from "./grants";

export const statuses = [
  "pending",
  "approved",
  "running",
  "succeeded",
  "failed",
  "stale",
  "cancelled",
  "rejected",
  "withdrawn",
  "expired",
] as const;
export type Status = (typeof statuses)[number];

export type Health = "progressing" | "healthy" | "degraded" | "reverted";

export const changeActions = ["approve", "reject", "withdraw", "execute", "cancel", "replan", "comment"] as const;
export type ChangeAction = (typeof changeActions)[number];

/** What the rules of the workflow need to know about a change. */
export type ChangeState = {
  status: Status;
  requesterId: string;
  /** For a change from Git: the emails, in lower case, of those behind its commits. */
  authors: string[];
  cluster: string;
  /** Everywhere that it writes. */
  places: Place[];
  digest: string;
  needsAdmin: boolean;
  requiredApprovals: number;
  /** Those who approved the current plan. */
  approverIds: string[];
  run: Run;
  /** When the worker may start it. Null until it is approved and, if manual, until someone presses Execute. */
  dueAt: Date | null;
  expiresAt: Date;
  cancelRequested: boolean;
};
