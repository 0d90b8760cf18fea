import { UnfoldVertical } from "lucide-react";
import { useMemo, useState, type ReactNode } from "react";
import { actionOf, describeTiming, type Action } from "@/components/plans/step-words";
import { count } from "@/components/ui/count";
import { LongList } from "@/components/ui/long-list";
import type { FieldView } from "@/lib/plan/field-view";
import type { JsonObject } from "@/lib/kube/json";
import { describeTarget } from "@/lib/kube/target";
import { printDocument } from "@/lib/manifests/print";
import type { StepView } from "@/lib/wire/plans";
import { askedFirst } from "./field-order";
import { FieldRow } from "./field-row";
import type { Layout } from "./rows";
import { ruleLines } from "./rule-lines";
import { TextDiff } from "./text-diff";
import { numberedLines, YamlLine } from "./yaml-line";
import { withTypeFirst } from "./yaml-text";

export type DiffView = "fields" | Layout;

const explanations: Partial<Record<Action, string>> = {
  delete: "The whole object is deleted.",
  evict: "The Pod is evicted: it is deleted, provided that its disruption budgets allow that.",
  replace: "The object is deleted and then created again.",
  unchanged: "It is already as requested, so nothing is written.",
};

/** With `own`, the step's other fields are repeated edits, and are folded. */
type Props = { step: StepView; own?: FieldView[]; view: DiffView };

export function StepBody({ step, own, view }: Props): ReactNode {
  const explanation = [explanations[actionOf(step)], describeTiming(step)].filter(Boolean).join(" ");
  return (
    <>
      {step.onTop && (
        <p className="border-t bg-accent-soft px-3 py-2">
          An earlier stage writes to this object too. The step is shown on top of that, and is verified when its own
          stage starts.
        </p>
      )}
      {!step.verified && !step.onTop && step.effect !== "unchanged" && (
        <p className="border-t bg-warn-soft px-3 py-2">
          The cluster has not accepted a dry run of this step. It is shown as it would be sent.
        </p>
      )}
      {step.adopted && (
        <p className="border-t bg-accent-soft px-3 py-2">
          This object already exists, and is not yet part of the stack. The stack adopts it, and may later prune it.
        </p>
      )}
      {explanation && <p className="border-t px-3 py-2.5">{explanation}</p>}
      <Contents step={step} own={own} view={view} />
    </>
  );
}

function Contents({ step, own, view }: Props): ReactNode {
  const [unfolded, setUnfolded] = useState(false);
  const { target, effect, fields } = step;
  const [before, after] = useMemo(
    () => [step.before, step.after].map((object) => object && withTypeFirst(object)),
    [step.before, step.after],
  );
  // Every field of a new object is new, and YAML says that in a fraction of the room.
  // A hook that is the same as last time runs all the same.
  if (after && (effect === "create" || (step.hook && effect === "replace" && fields.length === 0))) {
    return <NewObject label={`YAML of ${describeTarget(target)}`} object={after} fields={fields} />;
  }
  if (view !== "fields" && (before || after))
    return <YamlDiff step={{ ...step, before, after }} layout={before && after ? view : "unified"} />;
  const listed = (!unfolded && own) || fields;
  return (
    <>
      <LongList label={`Fields of ${describeTarget(target)}`} items={askedFirst(listed)} rowHeight={41}>
        {(field) => <FieldRow field={field} />}
      </LongList>
      {own && (
        <button
          type="button"
          aria-expanded={unfolded}
          onClick={() => setUnfolded(!unfolded)}
          className="pointer-coarse:h-10 flex h-7 w-full items-center gap-2 border-t px-3 text-xs text-muted -outline-offset-2 hover:bg-accent-soft hover:text-accent"
        >
          <UnfoldVertical className="size-3.5" />
          {unfolded ? "Hide" : "Show"} {count(fields.length - own.length, "repeated edit")}
        </button>
      )}
    </>
  );
}

function NewObject({ label, object, fields }: { label: string; object: JsonObject; fields: FieldView[] }): ReactNode {
  const lines = useMemo(() => numberedLines(printDocument(object)), [object]);
  const rules = useMemo(() => ruleLines(object, fields), [object, fields]);
  return (
    <div className="border-t py-1.5 shadow-[inset_3px_0_var(--color-good-mark)]">
      <LongList label={label} items={lines} rowHeight={20}>
        {(line) => <YamlLine line={line} rules={rules.get(line.number)} />}
      </LongList>
    </div>
  );
}

function YamlDiff({ step: { before, after, target, fields }, layout }: { step: StepView; layout: Layout }): ReactNode {
  const texts = useMemo(
    () => ({ before: before && printDocument(before), after: after && printDocument(after) }),
    [before, after],
  );
  const rules = useMemo(() => {
    const removed = fields.filter((field) => field.after === undefined && !field.deferred);
    return { before: ruleLines(before, removed), after: ruleLines(after, fields) };
  }, [before, after, fields]);
  return (
    <div className="border-t">
      <TextDiff label={`YAML of ${describeTarget(target)}`} {...texts} layout={layout} rules={rules} />
    </div>
  );
}
