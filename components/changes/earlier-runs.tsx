import { useMemo, useState, type ReactNode } from "react";
import { useEarlierRun } from "@/components/api/changes";
import { lookOfStep } from "@/components/diff/effects";
import { PlanDiff } from "@/components/diff/plan-diff";
import { ChartReview } from "@/components/plans/chart-review";
import { PromotionReview } from "@/components/plans/promotion-review";
import { PlanFindings } from "@/components/plans/plan-findings";
import { Parts } from "@/components/plans/stages";
import { describeStep } from "@/components/plans/step-words";
import { StateBadge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { count } from "@/components/ui/count";
import { Notice } from "@/components/ui/notice";
import { Loaded } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import type { ChangeView, Run } from "@/lib/wire/changes";
import { earlierWrites } from "./earlier-writes";
import { RunProgress } from "./run-progress";
import { statusLooks } from "./status";
import { isOfEarlierVersion, VersionComparison } from "./version-comparison";

const mostNamed = 4;

export function EarlierWritesNotice({ change: { runs, type } }: { change: ChangeView }): ReactNode {
  const written = useMemo(() => earlierWrites({ runs }), [runs]);
  if (written.length === 0) return null;
  const link = (
    <a href="#earlier-runs" className="tap link">
      See the earlier runs
    </a>
  );
  return (
    <Notice tone="neutral" title="This change wrote to the cluster before it was planned again" action={link}>
      <ul className="mt-1 list-disc pl-4">
        {written.slice(0, mostNamed).map(({ step, note }, index) => (
          <li key={index}>
            {type === "drain" && step.target.kind === "Node" ? "Cordon" : lookOfStep(step).label} {describeStep(step)}
            {step.part && ` on ${step.cluster}`}
            {note && `: ${note}`}
          </li>
        ))}
        {written.length > mostNamed && <li>{count(written.length - mostNamed, "more step")}</li>}
      </ul>
    </Notice>
  );
}

export function EarlierRuns({ change }: { change: ChangeView }): ReactNode {
  const { runs } = change;
  if (runs.length < 2) return null;
  return (
    <div id="earlier-runs" className="scroll-mt-16">
      <Section
        title="Earlier runs"
        lead={`Each replan or amendment starts a new run. The plan above is that of run ${runs.length}.`}
      >
        {runs.slice(0, -1).map((run) => (
          <EarlierRun key={run.number} change={change} run={run} />
        ))}
      </Section>
    </div>
  );
}

function decisionOf({ approvals, automatic, breakGlass, rejection }: Run): string {
  if (rejection) return `${rejection.by.name} rejected it: ${rejection.comment}`;
  if (breakGlass) return `${breakGlass.by.name} ran it without waiting.`;
  if (automatic) return "The policy approved it.";
  const names = approvals.map(({ approver }) => approver.name);
  return names.length > 0 ? `Approved by ${names.join(", ")}.` : "Nobody approved it.";
}

function EarlierRun({ change, run }: { change: ChangeView; run: Run }): ReactNode {
  const { number, status, statusDetail, plannedAt, finishedAt, plan, results, waits } = run;
  const [open, setOpen] = useState(false);
  const [comparing, setComparing] = useState(false);
  const replaced = change.amendments.some((one) => one.run === number + 1) ? "Amended" : "Replanned";
  const isEarlierVersion = isOfEarlierVersion(change, number);
  return (
    <Card role="group" aria-label={`Run ${number}`} className="space-y-2.5 p-3">
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
        <h3 className="font-medium">Run {number}</h3>
        <StateBadge
          look={finishedAt ? statusLooks[status] : { ...statusLooks.stale, label: replaced, tone: "neutral" }}
        />
        <span className="flex-1 text-muted">
          {finishedAt ? "Ended" : "Planned"} <Time at={finishedAt ?? plannedAt} />
        </span>
        {isEarlierVersion && (
          <Button variant="quiet" aria-expanded={comparing} onClick={() => setComparing(!comparing)}>
            {comparing ? "Hide what differs" : "Show what differs now"}
          </Button>
        )}
        <Button variant="quiet" aria-expanded={open} onClick={() => setOpen(!open)}>
          {open ? "Hide its plan" : "Show its plan"}
        </Button>
      </div>
      {isEarlierVersion && (
        <div>
          <p className="font-medium wrap-anywhere">{plan?.title}</p>
          <blockquote className="prose-text text-muted">{run.reason}</blockquote>
        </div>
      )}
      <p className="wrap-anywhere">
        {decisionOf(run)} {statusDetail}
      </p>
      {plan && results.length > 0 && (
        <RunProgress change={{ plan, results, waits, status }} label={`Steps of run ${number}`} />
      )}
      {comparing && <VersionComparison change={change} run={number} />}
      {open && <WholePlan changeId={change.id} number={number} />}
    </Card>
  );
}

function WholePlan({ changeId, number }: { changeId: string; number: number }): ReactNode {
  return (
    <Loaded query={useEarlierRun(changeId, number)} what="the plan">
      {({ plan, stale }) => (
        <div className="space-y-4">
          {stale && (
            <Notice tone="neutral" title="What had changed since the review">
              <ul className="mt-1 list-disc pl-4">
                {stale.differences.map((difference, index) => (
                  <li key={index}>{difference}</li>
                ))}
              </ul>
            </Notice>
          )}
          {plan?.promotion && <PromotionReview promotion={plan.promotion} />}
          {plan?.chart && <ChartReview chart={plan.chart} />}
          {plan && <PlanFindings plan={plan} when={`in run ${number}`} />}
          {plan && <Parts plan={plan} when={`in run ${number}`} />}
          {plan && (
            <PlanDiff
              title={`Diff of run ${number}`}
              steps={plan.steps}
              stages={plan.stages}
              findings={plan.findings}
            />
          )}
        </div>
      )}
    </Loaded>
  );
}
