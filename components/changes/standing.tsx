import type { ReactNode } from "react";
import { StateIcon } from "@/components/ui/badge";
import { count } from "@/components/ui/count";
import { Time } from "@/components/ui/time";
import type { ChangeView } from "@/lib/wire/changes";
import { WhenItRuns } from "./outlook";
import { StatusDetail } from "./sequence-notice";
import { healthLooks, lookOfStatus } from "./status";

/** An approval from outside the groups that a rule names, or from no admin where one is needed, brings it no closer. */
function approvalsGiven({ approvals, requiredApprovals, waitingFor }: ChangeView): number {
  const lacking = (waitingFor?.requirements ?? []).map((requirement) => requirement.approvals);
  return Math.min(approvals.length, requiredApprovals - Math.max(waitingFor?.admin ? 1 : 0, ...lacking));
}

/** Where a change stands, and what happens next. */
export function Standing({ change }: { change: ChangeView }): ReactNode {
  const { status, health, requiredApprovals, expiresAt } = change;
  const look = health && status === "succeeded" ? healthLooks[health] : lookOfStatus(change);
  const pending = status === "pending";
  const detail =
    status === "succeeded" ? (change.healthDetail ?? change.statusDetail) : <StatusDetail change={change} />;
  return (
    <p className="flex gap-2">
      <StateIcon look={look} className="mt-0.5" />
      <span className="line-clamp-3 min-w-0 wrap-anywhere">
        <span className="font-medium">
          {pending ? `${approvalsGiven(change)} of ${count(requiredApprovals, "approval")}` : look.label}.
        </span>{" "}
        <span className="text-muted">
          {change.outlook ? <WhenItRuns change={change} /> : detail}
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
