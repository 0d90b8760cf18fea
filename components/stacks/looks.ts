import { CircleCheck, CircleDashed, CircleHelp, CirclePause, GitCompareArrows, Trash2 } from "lucide-react";
import { healthLooks } from "@/components/changes/status";
import type { Look } from "@/components/ui/badge";
import type { Drift, StackHealth, StackSummary } from "@/lib/wire/stacks";

/** What a stack's badges are made from. */
export type StackState = Pick<StackSummary, "partDone" | "drift" | "health" | "healthCheckedAt"> & {
  deleted?: boolean;
  lastChange: Pick<StackSummary["lastChange"], "status">;
};

const driftLooks: Record<Drift["state"], Look> = {
  "in-sync": { label: "In sync", tone: "good", icon: CircleCheck },
  drifted: { label: "Drifted", tone: "warn", icon: GitCompareArrows },
  unknown: { label: "Drift unknown", tone: "warn", icon: CircleHelp },
};

export function driftLook({ drift }: StackState): Look {
  return drift ? driftLooks[drift.state] : { label: "Drift not checked", tone: "neutral", icon: CircleDashed };
}

export const objectHealthLooks: Record<StackHealth["health"], Look> = {
  healthy: healthLooks.healthy,
  progressing: { ...healthLooks.progressing, label: "Progressing" },
  degraded: healthLooks.degraded,
  suspended: { label: "Suspended", tone: "neutral", icon: CirclePause },
  unknown: { label: "Health unknown", tone: "warn", icon: CircleHelp },
};

export function healthLook({ deleted, health, healthCheckedAt }: StackState): Look {
  if (deleted) return { label: "Deleted", tone: "neutral", icon: Trash2 };
  return healthCheckedAt
    ? objectHealthLooks[health]
    : { label: "Health not checked", tone: "neutral", icon: CircleDashed };
}

/** The objects may be healthy and the stack still not what was asked for. */
export function wasCutShort({ lastChange: { status }, partDone }: StackState): boolean {
  return !partDone && (status === "failed" || status === "cancelled");
}
