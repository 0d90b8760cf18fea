import { Equal } from "lucide-react";
import { useMemo, type ReactNode } from "react";
import { useRevisionDiff } from "@/components/api/stacks";
import { PlanDiff } from "@/components/diff/plan-diff";
import { Empty, Loaded } from "@/components/ui/states";
import type { RevisionDiff, StackView } from "@/lib/wire/stacks";
import { RevisionSelect, useRevisionChoice } from "./revision-select";

export function RevisionComparison({ stack }: { stack: StackView }): ReactNode {
  const from = useRevisionChoice(stack, "from", stack.revision - 1);
  const to = useRevisionChoice(stack, "to", stack.revision);
  const query = useRevisionDiff(stack, from.number, to.number);
  return (
    <>
      <div className="grid gap-4 sm:grid-cols-2">
        <RevisionSelect label="From revision" choice={from} />
        <RevisionSelect label="To revision" choice={to} />
      </div>
      <Loaded query={query} what="the diff">
        {(diff) => <Differences key={`${diff.from} ${diff.to}`} diff={diff} />}
      </Loaded>
    </>
  );
}

function Differences({ diff: { from, to, steps } }: { diff: RevisionDiff }): ReactNode {
  const changed = useMemo(() => steps.filter(({ effect }) => effect !== "unchanged"), [steps]);
  if (changed.length > 0) return <PlanDiff steps={changed} />;
  return (
    <Empty icon={Equal} title="There is no difference">
      {from === to ? "Both sides are the same revision." : `Revisions ${from} and ${to} applied the same objects.`}
    </Empty>
  );
}
