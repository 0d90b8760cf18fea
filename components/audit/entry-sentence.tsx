import type { ReactNode } from "react";
import { auditActions, type AuditEntryView } from "@/lib/wire/audit";

export function EntrySentence({ entry: { actor, action } }: { entry: AuditEntryView }): ReactNode {
  return (
    <>
      <span title={actor?.email} className="font-medium text-ink">
        {actor?.name ?? "Countersign"}
      </span>{" "}
      {auditActions[action] ?? action}
    </>
  );
}
