import { useMemo, type ReactNode } from "react";
import { LongList } from "@/components/ui/long-list";
import type { Effect } from "@/lib/plan/plan";
import { isSecret } from "@/lib/kube/masking";
import { describeTarget } from "@/lib/kube/target";
import { printDocument } from "@/lib/manifests/print";
import type { StepView } from "@/lib/wire/plans";
import { FieldRow } from "./field-row";
import type { Layout } from "./rows";
import { TextDiff } from "./text-diff";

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
  // Every field of a new object is new, and YAML says that in a fraction of the room. A Secret is about its keys.
  const asYaml = view !== "fields" || (step.effect === "create" && !isSecret(step.target));
  return (
    <>
      {!step.verified && step.effect !== "unchanged" && (
        <p className="border-t bg-warn-soft px-3 py-2">
          The cluster has not accepted a dry run of this step, so it is shown as it would be sent. It gets its dry run
          just before it is written.
        </p>
      )}
      {step.adopted && (
        <p className="border-t bg-accent-soft px-3 py-2">
          This object already exists, and is not yet part of the stack. The stack adopts it, and may later prune it.
        </p>
      )}
      {explanation && <p className="border-t px-3 py-2.5">{explanation}</p>}
      {!asYaml || !hasObject ? (
        <LongList label={`Fields of ${describeTarget(step.target)}`} items={step.fields} rowHeight={41}>
          {(field) => <FieldRow field={field} />}
        </LongList>
      ) : (
        <YamlDiff step={step} layout={view === "split" && step.before && step.after ? "split" : "unified"} />
      )}
    </>
  );
}

function YamlDiff({ step: { before, after, target }, layout }: { step: StepView; layout: Layout }): ReactNode {
  const texts = useMemo(
    () => ({ before: before && printDocument(before), after: after && printDocument(after) }),
    [before, after],
  );
  return (
    <div className="border-t">
      <TextDiff label={`YAML of ${describeTarget(target)}`} {...texts} layout={layout} />
    </div>
  );
}
