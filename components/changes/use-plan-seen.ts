import { useState } from "react";
import { findingKey } from "@/lib/plan/finding";
import type { PlanView } from "@/lib/wire/plans";

// Findings are not part of the digest, yet a new warning is just as much news to the reader. A freeze comes and goes
// by the clock, and has a notice of its own.
function identityOf({ digest, risk, findings }: PlanView): string {
  return [digest, risk, ...findings.filter(({ code }) => code !== "freeze").map(findingKey)].join("\n");
}

/** Notices when a live update swaps the plan that the reader opened for another. */
export function usePlanSeen(plan: PlanView): { replaced: boolean; markSeen: (plan: PlanView) => void } {
  const [seen, setSeen] = useState(() => identityOf(plan));
  return { replaced: seen !== identityOf(plan), markSeen: (shown) => setSeen(identityOf(shown)) };
}
