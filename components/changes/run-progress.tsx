import { Check, CircleDashed, CircleHelp, LoaderCircle, X } from "lucide-react";
import type { ReactNode } from "react";
import { effectLooks } from "@/components/diff/effects";
import { StateIcon, type Look } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { count } from "@/components/ui/count";
import { LongList } from "@/components/ui/long-list";
import { toneText } from "@/components/ui/tone";
import { describeTarget } from "@/lib/kube/target";
import type { ChangeView, StepState } from "@/lib/wire/changes";

const stateLooks: Record<StepState, Look> = {
  sending: { label: "Sending", tone: "accent", icon: LoaderCircle, spins: true },
  written: { label: "Written", tone: "good", icon: Check },
  "in-place": { label: "Already in place", tone: "good", icon: Check },
  failed: { label: "Failed", tone: "bad", icon: X },
  unknown: { label: "Sent, outcome unknown", tone: "warn", icon: CircleHelp },
};

export function RunProgress({ change }: { change: ChangeView }): ReactNode {
  const results = new Map(change.results.map((result) => [result.stepId, result]));
  const steps = change.plan.steps.filter(({ effect }) => effect !== "unchanged");
  const done = steps.filter(({ id }) => ["written", "in-place"].includes(results.get(id)?.state ?? "")).length;
  const notStarted: Look = {
    label: change.status === "running" ? "Waiting" : "Not sent",
    tone: "neutral",
    icon: CircleDashed,
  };
  const progress = `${done} of ${count(steps.length, "step")} done`;

  return (
    <Card>
      <div className="flex items-center justify-between gap-4 bg-sunken px-3 py-1.5 text-xs text-muted">
        {progress}
        <div
          role="progressbar"
          aria-label="Steps done"
          aria-valuenow={done}
          aria-valuemax={steps.length}
          className="h-1.5 w-28 overflow-clip rounded-full bg-line"
        >
          <div
            className="h-full bg-good transition-[width]"
            style={{ width: `${(100 * done) / (steps.length || 1)}%` }}
          />
        </div>
      </div>
      <LongList label="Steps of the run" items={steps} rowHeight={37}>
        {(step) => {
          const result = results.get(step.id);
          const look = result ? stateLooks[result.state] : notStarted;
          return (
            <div className="flex gap-2 border-t px-3 py-2">
              <StateIcon look={look} className="mt-0.5" />
              <div className="min-w-0 flex-1 wrap-anywhere">
                {effectLooks[step.effect].label} {describeTarget(step.target)}
                {result?.message && <p className="text-muted">{result.message}</p>}
              </div>
              <span className={`text-xs/5 font-medium ${toneText[look.tone]}`}>{look.label}</span>
            </div>
          );
        }}
      </LongList>
    </Card>
  );
}
