import { FoldVertical, UnfoldVertical } from "lucide-react";
import { memo, useCallback, useMemo, useRef, useState, type ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { count } from "@/components/ui/count";
import { KeyHints } from "@/components/ui/key-hints";
import { Segmented } from "@/components/ui/segmented";
import { useShortcuts } from "@/components/ui/use-shortcuts";
import type { StepView } from "@/lib/wire/plans";
import { destructiveFirst } from "./effects";
import { ObjectList } from "./object-list";
import { StepCards, type StepCardsHandle } from "./step-cards";
import { diffViews, useDiffView } from "./use-diff-view";

/** Only one diff on a page can have the `shortcuts`. */
type Props = { title?: string; steps: StepView[]; shortcuts?: boolean };

/** A live update that leaves the steps as they were, or a keystroke elsewhere, draws nothing again. */
export const PlanDiff = memo(function PlanDiff({ title = "Diff", steps, shortcuts }: Props): ReactNode {
  const [view, setView] = useDiffView();
  const [unfolded, setUnfolded] = useState(false);
  // Kept here, because a card that scrolls out of view is unmounted.
  const [closed, setClosed] = useState<ReadonlySet<string>>(new Set());
  const toggle = useCallback((stepId: string) => {
    setClosed((ids) => new Set(ids.has(stepId) ? [...ids].filter((id) => id !== stepId) : [...ids, stepId]));
  }, []);
  const cards = useRef<StepCardsHandle>(null);

  const unchanged = steps.filter(({ effect }) => effect === "unchanged").length;
  const foldable = unchanged > 0 && steps.length > 1;
  const shown = useMemo(
    () => destructiveFirst(steps).filter(({ effect }) => effect !== "unchanged" || unfolded || !foldable),
    [steps, unfolded, foldable],
  );
  const [chosen, setChosen] = useState<string>();
  function choose(step: StepView | undefined): void {
    if (!step) return;
    setChosen(step.id);
    cards.current?.goTo(shown.indexOf(step));
  }
  const move = (by: number): void => choose(shown[Math.max(shown.findIndex(({ id }) => id === chosen) + by, 0)]);
  useShortcuts(shortcuts ? { j: () => move(1), k: () => move(-1) } : {});
  if (steps.length === 0) return null;

  return (
    <Section
      title={title}
      aside={
        <div className="flex items-center gap-2">
          {shortcuts && shown.length > 1 && <KeyHints hints={[["j k", "next, previous"]]} />}
          {shown.length > 1 && (
            <Button
              variant="quiet"
              size="small"
              onClick={() => setClosed(new Set(closed.size > 0 ? [] : steps.map(({ id }) => id)))}
            >
              {closed.size > 0 ? "Expand all" : "Collapse all"}
            </Button>
          )}
          <Segmented label={`${title}: view`} value={view} options={diffViews} onChange={setView} />
        </div>
      }
    >
      <div className="@container">
        <div className="flex gap-4 @max-3xl:flex-col @3xl:items-start">
          {steps.length > 1 && (
            <div className="shrink-0 space-y-1 @3xl:sticky @3xl:top-4 @3xl:w-56">
              {shown.length > 0 && <ObjectList steps={shown} chosen={chosen} onChoose={choose} />}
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
            <StepCards ref={cards} steps={shown} view={view} closed={closed} onToggle={toggle} />
          </div>
        </div>
      </div>
    </Section>
  );
});
