import { GitBranch } from "lucide-react";
import type { ReactNode } from "react";
import type { Source } from "@/lib/intents/source";

export function GitSource({ source: { git, ref, path }, commit }: { source: Source; commit?: string }): ReactNode {
  return (
    <span className="flex min-w-0 gap-1.5 text-xs text-muted">
      <GitBranch className="mt-px size-3.5" />
      <span className="min-w-0 wrap-anywhere">
        {[git, ref, path !== "." && path].filter(Boolean).join(" · ")}
        {commit && (
          <>
            {" · commit "}
            <code title={commit} className="text-ink">
              {commit.slice(0, 12)}
            </code>
          </>
        )}
      </span>
    </span>
  );
}
