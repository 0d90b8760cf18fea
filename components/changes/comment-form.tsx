import type { ReactNode } from "react";
import { z } from "zod";
import { commentOnChange } from "@/app/actions/changes";
import { useMe } from "@/components/shell/me";
import { Avatar } from "@/components/ui/avatar";
import { Button } from "@/components/ui/button";
import { Field } from "@/components/ui/field";
import { Textarea } from "@/components/ui/inputs";
import { ErrorNotice } from "@/components/ui/notice";
import { useForm } from "@/components/ui/use-form";
import { requiredProseSchema } from "@/lib/intents/submission";
import { useChangeAction } from "./use-change-action";

const schema = z.object({ comment: requiredProseSchema("A comment") });

type Props = { changeId: string; draft: string; onDraftChange: (draft: string) => void };

export function CommentForm({ changeId, draft, onDraftChange }: Props): ReactNode {
  const me = useMe();
  const post = useChangeAction(
    (comment: string) => commentOnChange({ id: changeId, comment }),
    () => onDraftChange(""),
  );
  const form = useForm({ schema, send: ({ comment }) => post.mutateAsync(comment) });
  return (
    <form {...form.props} className="flex max-w-3xl gap-2.5">
      <Avatar name={me.name} />
      <div className="min-w-0 flex-1 space-y-2 pt-0.5">
        <Field label="Add a comment" error={form.errors.comment}>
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
        <Button type="submit" busy={form.sending}>
          Comment
        </Button>
      </div>
    </form>
  );
}
