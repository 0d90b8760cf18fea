import { UsersRound } from "lucide-react";
import type { ReactNode } from "react";
import { describeTerms } from "@/components/plans/terms";
import type { ChangeView } from "@/lib/wire/changes";

const mostNames = 6;

function whoCan(people: string[]): string {
  if (people.length === 0) return "Nobody can approve it now. Ask an admin for a grant.";
  const others = people.length > mostNames ? [`${people.length - mostNames} more`] : [];
  const names = new Intl.ListFormat("en", { type: "disjunction" }).format([...people.slice(0, mostNames), ...others]);
  return `${names} can approve it.`;
}

export function ApprovalTerms({ change }: { change: ChangeView }): ReactNode {
  const { terms, plan, approvals, lapsedApprovers = [], waitingFor, outlook } = change;
  const approvers = new Intl.ListFormat("en").format(approvals.map(({ approver }) => approver.name));
  return (
    <p role="note" aria-label="Approval" className="-mt-2.5 flex gap-2 px-3 text-muted">
      <UsersRound className="mt-0.5" />
      <span className="min-w-0 wrap-anywhere">
        {describeTerms(terms, plan.needsAdmin)} {approvers && `${approvers} approved.`}{" "}
        {lapsedApprovers.map(
          ({ name }) => `The approval of ${name} does not count, since they may no longer give it. `,
        )}
        {waitingFor && !outlook?.obstacle && whoCan(waitingFor.people)}
      </span>
    </p>
  );
}
