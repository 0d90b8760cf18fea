import { CircleCheck, CircleDashed, CircleHelp, GitCompareArrows, Trash2 } from "lucide-react";
import { healthLooks, statusLooks } from "@/components/changes/status";
import type { Look } from "@/components/ui/badge";
import type { Drift, StackSummary } from "@/lib/wire/stacks";

const driftLooks: Record<Drift["state"], Look> = {
  "in-sync": { label: "In sync", tone: "good", icon: CircleCheck },
  drifted: { label: "Drifted", tone: "warn", icon: GitCompareArrows },
  unknown: { label: "Drift unknown", tone: "warn", icon: CircleHelp },
};

export function driftLook({ drift }: StackSummary): Look {
  return drift ? driftLooks[drift.state] : { label: "Drift not checked", tone: "neutral", icon: CircleDashed };
}

/** A stack's health is that of its last change. If that did not succeed, how it ended is the news. */
export function healthLook({ deleted, lastChange: { status, health } }: StackSummary): Look {
  if (deleted) return { label: "Deleted", tone: "neutral", icon: Trash2 };
  return status === "succeeded" && health ? healthLooks[health] : statusLooks[status];
}
