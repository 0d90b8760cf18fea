import type { ReactNode } from "react";
import { StateIcon } from "@/components/ui/badge";
import { count } from "@/components/ui/count";
import { Time } from "@/components/ui/time";
import type { Run } from "@/lib/intents/submission";
import type { ChangeView } from "@/lib/wire/changes";
import { healthLooks, statusLooks } from "./status";

function whenItRuns(run: Run): ReactNode {
  if (run === "auto") return "Runs as soon as it is approved.";
  if (run === "manual") return "Once approved, it runs when someone presses Execute.";
  return (
    <>
      Once approved, it runs on <Time at={run.at} exact />.
    </>
  );
}

/** Where a change stands, and what happens next. */
export function Standing({ change }: { change: ChangeView }): ReactNode {
  const { status, health, approvals, requiredApprovals, expiresAt } = change;
  const look = health && status === "succeeded" ? healthLooks[health] : statusLooks[status];
  const pending = status === "pending";
  const detail = status === "succeeded" ? (change.healthDetail ?? change.statusDetail) : change.statusDetail;
  return (
    <p className="flex gap-2">
      <StateIcon look={look} className="mt-0.5" />
      <span className="line-clamp-3 min-w-0 wrap-anywhere">
        <span className="font-medium">
          {pending ? `${approvals.length} of ${count(requiredApprovals, "approval")}` : look.label}.
        </span>{" "}
        <span className="text-muted">
          {pending ? whenItRuns(change.run) : detail}
          {expiresAt && (
            <span className="max-sm:hidden">
              {" "}
              Expires <Time at={expiresAt} />.
            </span>
          )}
        </span>
      </span>
    </p>
  );
}
