import type { ReactNode } from "react";
import { Notice } from "@/components/ui/notice";
import { Time } from "@/components/ui/time";
import type { ChangeView } from "@/lib/wire/changes";
import { CommentText } from "./comment-text";

/** It stays while an amendment waits, since that is what the amendment has to answer. */
export function RejectionNotice({ change }: { change: ChangeView }): ReactNode {
  const earlier = change.status === "pending" ? change.runs.findLast((run) => run.rejection)?.rejection : undefined;
  const rejection = change.rejection ?? earlier;
  if (!rejection) return null;
  const { by, comment, mentions, at } = rejection;
  const long = comment.length > 400 || comment.split("\n").length > 6;
  return (
    <Notice tone={earlier ? "neutral" : "bad"}>
      <p>
        <span title={by.email} className="font-medium">
          {by.name} rejected {earlier ? "an earlier version" : "this"}
        </span>{" "}
        · <Time at={at} />
      </p>
      <blockquote tabIndex={long ? 0 : undefined} className={`prose-text ${long ? "max-h-40 overflow-y-auto" : ""}`}>
        <CommentText text={comment} mentions={mentions} />
      </blockquote>
    </Notice>
  );
}
