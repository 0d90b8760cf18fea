import type { ReactNode } from "react";
import { z } from "zod";
import { rejectChange } from "@/app/actions/changes";
import { Button } from "@/components/ui/button";
import { Dialog, DialogButtons } from "@/components/ui/dialog";
import { Field } from "@/components/ui/field";
import { Textarea } from "@/components/ui/inputs";
import { ErrorNotice } from "@/components/ui/notice";
import { useForm } from "@/components/ui/use-form";
import { requiredProseSchema } from "@/lib/intents/submission";
import type { ChangeView } from "@/lib/wire/changes";
import { useChangeAction } from "./use-change-action";

const schema = z.object({ comment: requiredProseSchema("A comment") });

type Props = { change: ChangeView; draft: string; onDraftChange: (draft: string) => void; onClose: () => void };

export function RejectDialog({ change, draft, onDraftChange, onClose }: Props): ReactNode {
  const reject = useChangeAction((comment: string) => rejectChange({ id: change.id, comment }));
  const form = useForm({
    schema,
    send: ({ comment }) => reject.mutateAsync(comment),
    onSent() {
      onDraftChange("");
      onClose();
    },
  });
  return (
    <Dialog
      title={`Reject #${change.number}`}
      lead="A rejection is final. Say what would have to be different."
      onClose={onClose}
    >
      <form {...form.props} className="space-y-3">
        <Field label="Comment" error={form.errors.comment}>
          {(control) => (
            <Textarea
              {...control}
              name="comment"
              value={draft}
              onChange={(event) => onDraftChange(event.target.value)}
            />
          )}
        </Field>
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
