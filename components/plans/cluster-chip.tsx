import { Server } from "lucide-react";
import type { ReactNode } from "react";

/** The one inverted element on a page, so that nobody takes one cluster for another. */
export function ClusterChip({ cluster }: { cluster: string }): ReactNode {
  return (
    <span className="relative -top-px ml-0.5 inline-flex max-w-full items-center gap-1.5 rounded-md bg-ink px-2 py-0.5 align-middle text-sm font-semibold tracking-normal text-canvas wrap-anywhere">
      <Server className="size-3.5" />
      <span className="sr-only">cluster </span>
      {cluster}
    </span>
  );
}
