import type { ReactNode } from "react";
import { rejectChange } from "@/app/actions/changes";
import { Button } from "@/components/ui/button";
import { Dialog, DialogButtons } from "@/components/ui/dialog";
import { ErrorNotice } from "@/components/ui/notice";
import { useForm } from "@/components/ui/use-form";
import type { ChangeView } from "@/lib/wire/changes";
import { CommentField, requiredComment, type Draft } from "./comment-field";
import { useChangeAction } from "./use-change-action";

type Props = Draft & { change: ChangeView; onClose: () => void };

export function RejectDialog({ change, draft, onDraftChange, onClose }: Props): ReactNode {
  const reject = useChangeAction((comment: string) => rejectChange({ id: change.id, comment }));
  const form = useForm({
    schema: requiredComment,
    send: ({ comment }) => reject.mutateAsync(comment),
    onSent() {
      onDraftChange("");
      onClose();
    },
  });
  return (
    <Dialog
      title={`Reject #${change.number}`}
      lead="Say what would have to be different. It can then be edited and resubmitted."
      onClose={onClose}
    >
      <form {...form.props} className="space-y-3">
        <CommentField
          change={change}
          label="Comment"
          error={form.errors.comment}
          draft={draft}
          onDraftChange={onDraftChange}
        />
        <ErrorNotice error={form.failure} />
        <DialogButtons>
          <Button type="submit" variant="danger" busy={form.sending}>
            Reject
          </Button>
        </DialogButtons>
      </form>
    </Dialog>
  );
}
