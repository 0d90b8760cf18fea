import { ChevronRight, TriangleAlert, Undo2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { PlanDiff } from "@/components/diff/plan-diff";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import type { PlanView } from "@/lib/wire/plans";
import { PlanFindings } from "./plan-findings";

type Way = NonNullable<PlanView["wayBack"]>;

function Promised({ way: { plan }, isApproved }: { way: Way; isApproved?: boolean }): ReactNode {
  return (
    <p className="flex min-w-0 flex-1 basis-72 gap-2">
      <Undo2 className="mt-0.5 text-accent" />
      <span className="min-w-0">
        <span className="font-medium">
          {isApproved ? "The way back was approved with it." : "Approving also approves the way back."}
        </span>{" "}
        {plan
          ? "If it fails or degrades, it is reverted without another review."
          : "But that would write nothing: if it fails or degrades, all stays as it is then."}
      </span>
    </p>
  );
}

function Lasting({ way: { lasting } }: { way: Way }): ReactNode {
  if (lasting.length === 0) return null;
  return (
    <div className="flex gap-2 border-t bg-warn-soft px-3 py-2">
      <TriangleAlert className="mt-0.5 text-warn" />
      <div className="min-w-0 wrap-anywhere">
        <p className="font-medium">What it does not undo</p>
        <ul className="list-disc pl-4">
          {lasting.map((sentence, index) => (
            <li key={index}>{sentence}</li>
          ))}
        </ul>
      </div>
    </div>
  );
}

/** `brief` leaves out the diff, for a dialog. */
type Props = { plan: PlanView; isApproved?: boolean; brief?: boolean };

/** What an approval covers beyond the change itself, if anything. What cannot be undone is never folded. */
export function WayBack({ plan: { wayBack: way }, isApproved, brief }: Props): ReactNode {
  const [open, setOpen] = useState(false);
  if (!way) return null;
  const { plan } = way;
  return (
    <Card role="group" aria-label="The way back">
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1 px-3 py-2">
        <Promised way={way} isApproved={isApproved} />
        {plan && !brief && (
          <Button variant="quiet" size="small" aria-expanded={open} onClick={() => setOpen(!open)}>
            <ChevronRight className={open ? "rotate-90" : undefined} /> What it would write
          </Button>
        )}
      </div>
      <Lasting way={way} />
      {open && plan && (
        <div className="space-y-4 border-t p-3">
          <p className="text-muted wrap-anywhere">
            {plan.stages && "The newest stage is undone first, and only what was written. "}
            If someone has changed these fields in the meantime, it stops and asks for a review.
          </p>
          <PlanFindings plan={plan} when="of the way back" />
          <PlanDiff title="Diff of the way back" steps={plan.steps} stages={plan.stages} findings={plan.findings} />
        </div>
      )}
    </Card>
  );
}
