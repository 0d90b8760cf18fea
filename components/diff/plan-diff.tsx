import { FoldVertical, UnfoldVertical } from "lucide-react";
import { memo, useMemo, useRef, useState, type ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { count } from "@/components/ui/count";
import { Segmented } from "@/components/ui/segmented";
import type { StepView } from "@/lib/wire/plans";
import { destructiveFirst } from "./effects";
import { ObjectList } from "./object-list";
import { StepCards, type StepCardsHandle } from "./step-cards";
import { diffViews, useDiffView } from "./use-diff-view";

type Props = { title?: string; steps: StepView[] };

/** A live update that leaves the steps as they were, or a keystroke elsewhere, draws nothing again. */
export const PlanDiff = memo(function PlanDiff({ title = "Diff", steps }: Props): ReactNode {
  const [view, setView] = useDiffView();
  const [unfolded, setUnfolded] = useState(false);
  const cards = useRef<StepCardsHandle>(null);

  const unchanged = steps.filter(({ effect }) => effect === "unchanged").length;
  const foldable = unchanged > 0 && steps.length > 1;
  const shown = useMemo(
    () => destructiveFirst(steps).filter(({ effect }) => effect !== "unchanged" || unfolded || !foldable),
    [steps, unfolded, foldable],
  );
  if (steps.length === 0) return null;

  return (
    <Section
      title={title}
      aside={<Segmented label={`${title}: view`} value={view} options={diffViews} onChange={setView} />}
    >
      <div className="@container">
        <div className="flex gap-4 @max-3xl:flex-col @3xl:items-start">
          {steps.length > 1 && (
            <div className="shrink-0 space-y-1 @3xl:sticky @3xl:top-4 @3xl:w-56">
              {shown.length > 0 && (
                <ObjectList steps={shown} onChoose={(step) => cards.current?.scrollTo(shown.indexOf(step))} />
              )}
              {foldable && (
                <Button
                  variant="quiet"
                  aria-expanded={unfolded}
                  onClick={() => setUnfolded(!unfolded)}
                  className="w-full justify-start gap-2 px-2 text-xs"
                >
                  {unfolded ? <FoldVertical /> : <UnfoldVertical />}
                  {unfolded ? "Hide" : "Show"} {count(unchanged, "unchanged object")}
                </Button>
              )}
            </div>
          )}
          <div className="min-w-0 flex-1">
            <StepCards ref={cards} steps={shown} view={view} />
          </div>
        </div>
      </div>
    </Section>
  );
});
