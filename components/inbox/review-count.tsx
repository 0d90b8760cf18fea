import type { ReactNode } from "react";
import { useChanges } from "@/components/api/changes";

export function ReviewCount(): ReactNode {
  const { data = [], hasNextPage } = useChanges({ view: "review" });
  if (data.length === 0) return null;
  return (
    <span className="min-w-5 rounded-full bg-accent-solid px-1.5 text-center text-xs/4.5 font-medium text-white">
      {data.length}
      {hasNextPage && "+"}
      <span className="sr-only"> to review</span>
    </span>
  );
}
