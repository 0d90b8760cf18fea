import { useState, type ReactNode } from "react";
import { z } from "zod";
import { breakGlass } from "@/app/actions/changes";
import { Button } from "@/components/ui/button";
import { Dialog, DialogButtons } from "@/components/ui/dialog";
import { Field } from "@/components/ui/field";
import { Textarea } from "@/components/ui/inputs";
import { ErrorNotice } from "@/components/ui/notice";
import { useForm } from "@/components/ui/use-form";
import { requiredProseSchema } from "@/lib/intents/submission";
import type { ChangeView } from "@/lib/wire/changes";
import { useChangeAction } from "./use-change-action";

const schema = z.object({ reason: requiredProseSchema("A reason") });

export function BreakGlassDialog({
  change: { id, number, plan },
  onClose,
}: {
  change: ChangeView;
  onClose: () => void;
}): ReactNode {
  // The plan that was on the screen when the dialog opened.
  const [digest] = useState(plan.digest);
  const run = useChangeAction((reason: string) => breakGlass({ id, digest, reason }));
  const form = useForm({ schema, send: ({ reason }) => run.mutateAsync(reason), onSent: onClose });
  return (
    <Dialog
      title={`Break the glass on #${number}`}
      lead="It runs at once, without approval and past any freeze. It is marked for everyone, and a second person reviews it afterwards."
      onClose={onClose}
    >
      <form {...form.props} className="space-y-3">
        <Field label="Why it cannot wait" error={form.errors.reason}>
          {(control) => <Textarea {...control} name="reason" />}
        </Field>
        <ErrorNotice error={form.failure} />
        <DialogButtons>
          <Button type="submit" variant="danger" busy={form.sending}>
            Break glass and run
          </Button>
        </DialogButtons>
      </form>
    </Dialog>
  );
}
