import { useState } from "react";
import { findingKey } from "@/lib/plan/finding";
import type { PlanView } from "@/lib/wire/plans";

// Findings are not part of the digest, yet a new warning is just as much news to the reader.
function identityOf({ digest, risk, findings }: PlanView): string {
  return [digest, risk, ...findings.map(findingKey)].join("\n");
}

/** Notices when a live update swaps the plan that the reader opened for another. */
export function usePlanSeen(plan: PlanView): { replaced: boolean; markSeen: (plan: PlanView) => void } {
  const [seen, setSeen] = useState(() => identityOf(plan));
  return { replaced: seen !== identityOf(plan), markSeen: (shown) => setSeen(identityOf(shown)) };
}
