import type { ReactNode } from "react";
import type { AuditEntryView } from "@/lib/wire/audit";

/** Names the plan by the start of its digest, so that what ran can be matched with what was approved. */
export function EntryPlan({ entry: { details }, note }: { entry: AuditEntryView; note?: string }): ReactNode {
  if (typeof details.digest !== "string") return null;
  return (
    <p className="text-xs/5 text-muted">
      Plan <code title={details.digest}>{details.digest.slice(0, 12)}</code>
      {note && `, ${note}`}
    </p>
  );
}
