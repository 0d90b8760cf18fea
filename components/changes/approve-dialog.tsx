import type { ReactNode } from "react";
import { ClusterChips } from "@/components/plans/cluster-chip";
import { PlanOrder } from "@/components/plans/plan-summary";
import { WayBack } from "@/components/plans/way-back";
import { Button } from "@/components/ui/button";
import { Dialog, DialogButtons } from "@/components/ui/dialog";
import { KeyHints } from "@/components/ui/key-hints";
import type { ChangeView } from "@/lib/wire/changes";
import { CommentField, type Draft } from "./comment-field";
import { WhenItRuns } from "./outlook";

type Props = Draft & { change: ChangeView; onApprove: () => void; onClose: () => void };

/** It opens with the focus in the comment, where the rest of a sentence typed by mistake can press no button. */
export function ApproveDialog({ change, onApprove, onClose, ...draft }: Props): ReactNode {
  return (
    <Dialog
      title={`Approve #${change.number}`}
      lead={
        <>
          {change.plan.title} on <ClusterChips clusters={change.clusters} />
        </>
      }
      onClose={onClose}
    >
      <form
        className="space-y-3"
        onSubmit={(event) => {
          event.preventDefault();
          onApprove();
          onClose();
        }}
      >
        <p>
          <WhenItRuns change={change} />
        </p>
        <PlanOrder plan={change.plan} />
        <WayBack plan={change.plan} brief />
        <CommentField change={change} label="Comment (optional)" {...draft} />
        <KeyHints
          hints={[
            ["Ctrl Enter", "approve"],
            ["Esc", "cancel"],
          ]}
        />
        <DialogButtons>
          <Button type="submit" variant="approve">
            Approve
          </Button>
        </DialogButtons>
      </form>
    </Dialog>
  );
}
