import { useMemo, type ReactNode } from "react";
import type { PlanView } from "@/lib/wire/plans";
import { BlastRadius, isReached } from "./blast-radius";
import { Findings, type FindingActions } from "./findings";

/** `when` follows the headings, to tell two plans on one page apart. */
type Props = { plan: PlanView; when?: string; actions?: FindingActions };

export function PlanFindings({ plan, when = "", actions }: Props): ReactNode {
  const others = useMemo(() => plan.findings.filter((finding) => !isReached(finding)), [plan.findings]);
  return (
    <>
      <Findings title={`Findings ${when}`.trim()} findings={others} actions={actions} />
      <BlastRadius title={`Blast radius ${when}`.trim()} plan={plan} />
    </>
  );
}
