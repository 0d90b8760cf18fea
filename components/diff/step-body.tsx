import { useMemo, type ReactNode } from "react";
import { LongList } from "@/components/ui/long-list";
import type { Effect } from "@/lib/plan/plan";
import { describeTarget } from "@/lib/kube/target";
import type { StepView } from "@/lib/wire/plans";
import { FieldRow } from "./field-row";
import type { Layout } from "./rows";
import { TextDiff } from "./text-diff";
import { yamlText } from "./yaml-text";

export type DiffView = "fields" | Layout;

const explanations: Partial<Record<Effect, string>> = {
  delete: "The whole object is deleted.",
  evict: "The Pod is evicted: it is deleted, provided that its disruption budgets allow that.",
  replace: "The object is deleted and then created again.",
  unchanged: "It is already as requested, so nothing is written.",
};

export function StepBody({ step, view }: { step: StepView; view: DiffView }): ReactNode {
  const explanation = explanations[step.effect];
  const hasObject = step.before !== undefined || step.after !== undefined;
  return (
    <>
      {!step.verified && step.effect !== "unchanged" && (
        <p className="border-t bg-warn-soft px-3 py-2">
          The cluster has not accepted a dry run of this step. It is shown as it would be sent.
        </p>
      )}
      {explanation && <p className="border-t px-3 py-2.5">{explanation}</p>}
      {view === "fields" || !hasObject ? (
        <LongList label={`Fields of ${describeTarget(step.target)}`} items={step.fields} rowHeight={41}>
          {(field) => <FieldRow field={field} />}
        </LongList>
      ) : (
        <YamlDiff step={step} layout={view} />
      )}
    </>
  );
}

function YamlDiff({ step: { before, after, target }, layout }: { step: StepView; layout: Layout }): ReactNode {
  const texts = useMemo(
    () => ({ before: before && yamlText(before), after: after && yamlText(after) }),
    [before, after],
  );
  return (
    <div className="border-t">
      <TextDiff label={`YAML of ${describeTarget(target)}`} {...texts} layout={layout} />
    </div>
  );
}
