import type { ReactNode } from "react";
import { z } from "zod";
import { Field } from "@/components/ui/field";
import { Textarea } from "@/components/ui/inputs";
import { requiredProseSchema } from "@/lib/intents/submission";

export const requiredComment = z.object({ comment: requiredProseSchema("A comment") });

/** One draft serves as a comment, as the note on an approval, and as the reason for a rejection. */
export type Draft = { draft: string; onDraftChange: (draft: string) => void };

type Props = Draft & { label: string; error?: string };

export function CommentField({ label, error, draft, onDraftChange }: Props): ReactNode {
  return (
    <Field label={label} error={error}>
      {(control) => (
        <Textarea {...control} name="comment" value={draft} onChange={(event) => onDraftChange(event.target.value)} />
      )}
    </Field>
  );
}
