import { useEffect } from "react";
import { markRead } from "@/app/actions/changes";
import type { ChangeView } from "@/lib/wire/changes";
import { useChangeAction } from "./use-change-action";

/** Takes the change out of the reader's unread ones, up to the last entry that the page shows. */
export function useMarkRead({ id, unread, timeline }: ChangeView): void {
  const { mutate } = useChangeAction(markRead);
  const seq = unread && timeline.at(-1)?.seq;
  useEffect(() => {
    if (seq) mutate({ id, seq });
  }, [id, seq, mutate]);
}
