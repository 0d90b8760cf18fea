import type { ReactNode } from "react";
import { useChanges } from "@/components/api/changes";

function Count({ view, words }: { view: string; words: string }): ReactNode {
  const { data = [], hasNextPage } = useChanges({ view });
  if (data.length === 0) return null;
  return (
    <span className="min-w-5 rounded-full bg-accent-solid px-1.5 text-center text-xs/4.5 font-medium text-white">
      {data.length}
      {hasNextPage && "+"}
      <span className="sr-only"> {words}</span>
    </span>
  );
}

export function ReviewCount(): ReactNode {
  return <Count view="review" words="to review" />;
}

export function UnreadCount(): ReactNode {
  return <Count view="unread" words="with new comments" />;
}
