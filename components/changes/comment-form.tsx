import type { ReactNode } from "react";
import { commentOnChange } from "@/app/actions/changes";
import { useMe } from "@/components/shell/me";
import { Avatar } from "@/components/ui/avatar";
import { Button } from "@/components/ui/button";
import { ErrorNotice } from "@/components/ui/notice";
import { useForm } from "@/components/ui/use-form";
import type { ChangeView } from "@/lib/wire/changes";
import { CommentField, requiredComment, type Draft } from "./comment-field";
import { useChangeAction } from "./use-change-action";

type Props = Draft & { change: ChangeView };

export function CommentForm({ change, draft, onDraftChange }: Props): ReactNode {
  const me = useMe();
  const post = useChangeAction(
    (comment: string) => commentOnChange({ id: change.id, comment }),
    () => onDraftChange(""),
  );
  const form = useForm({ schema: requiredComment, send: ({ comment }) => post.mutateAsync(comment) });
  return (
    <form
      {...form.props}
      // The button would otherwise stay behind the bar at the foot of the page.
      onInput={(event) => event.currentTarget.scrollIntoView({ block: "nearest" })}
      className="flex max-w-3xl gap-2.5"
    >
      <Avatar name={me.name} />
      <div className="min-w-0 flex-1 space-y-2 pt-0.5">
        <CommentField
          change={change}
          label="Add a comment"
          error={form.errors.comment}
          draft={draft}
          onDraftChange={onDraftChange}
        />
        <ErrorNotice error={form.failure} />
        <Button type="submit" busy={form.sending}>
          Comment
        </Button>
      </div>
    </form>
  );
}
