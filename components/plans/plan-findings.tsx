import { useMemo, type ReactNode } from "react";
import type { PlanView } from "@/lib/wire/plans";
import { Findings, type FindingActions } from "./findings";
import { isEarlierWork, isReached, ReachedObjects } from "./reached-objects";

/** `when` follows the headings, to tell two plans on one page apart. */
type Props = { plan: PlanView; when?: string; actions?: FindingActions };

export function PlanFindings({ plan, when = "", actions }: Props): ReactNode {
  const others = useMemo(
    () => plan.findings.filter((finding) => !isReached(finding) && !isEarlierWork(finding)),
    [plan.findings],
  );
  return (
    <>
      <Findings title={`Findings ${when}`.trim()} findings={others} actions={actions} />
      <ReachedObjects title={`Effect on existing objects ${when}`.trim()} plan={plan} />
    </>
  );
}
