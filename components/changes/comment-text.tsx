import type { ReactNode } from "react";
import { useMe } from "@/components/shell/me";
import { splitAtMentions, type Mention } from "@/lib/workflow/mentions";

/** Only what the server resolved is marked, so a mark tells the writer that the person was told. */
export function CommentText({ text, mentions = [] }: { text: string; mentions?: Mention[] }): ReactNode {
  const me = useMe();
  if (mentions.length === 0) return text;
  return splitAtMentions(text, mentions).map(({ text, mention }, i) =>
    mention ? (
      <mark
        key={i}
        title={mention.email}
        className={`rounded-sm font-medium ${mention.id === me.id ? "bg-accent-solid px-1 text-white" : "bg-transparent text-accent"}`}
      >
        @<bdi>{mention.name}</bdi>
      </mark>
    ) : (
      text
    ),
  );
}
