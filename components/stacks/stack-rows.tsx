import { Layers } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { stackPath } from "@/components/api/stacks";
import { statusLooks } from "@/components/changes/status";
import { ClusterChip } from "@/components/plans/cluster-chip";
import { StateBadge } from "@/components/ui/badge";
import { count } from "@/components/ui/count";
import { Time } from "@/components/ui/time";
import { stackName } from "@/lib/intents/stack";
import type { StackSummary } from "@/lib/wire/stacks";
import { driftLook, healthLook, wasCutShort, type StackState } from "./looks";

export function StackRows({ stacks, outdated }: { stacks: StackSummary[]; outdated: boolean }): ReactNode {
  return (
    <ul
      aria-label="Stacks"
      aria-busy={outdated}
      className="divide-y overflow-clip rounded-lg border aria-busy:opacity-60"
    >
      {stacks.map((stack) => (
        <li key={stackPath(stack)}>
          <Link
            href={stackPath(stack)}
            prefetch={false}
            className="flex gap-3 rounded-md px-3.5 py-2.5 -outline-offset-2 hover:bg-sunken focus-visible:bg-sunken"
          >
            <Layers className="mt-0.5 text-muted" />
            <div className="flex min-w-0 flex-1 gap-x-4 gap-y-1.5 max-lg:flex-col lg:items-center">
              <div className="min-w-0 flex-1 space-y-0.5 wrap-anywhere">
                <p className="font-medium">{stackName(stack)}</p>
                <p className="text-xs text-muted">
                  On <ClusterChip cluster={stack.cluster} small /> · <StackFigures stack={stack} /> ·{" "}
                  {stack.lastChange.requester.name} · <Time at={stack.lastChange.updatedAt} />
                </p>
                {stack.lastChange.status === "running" && (
                  <p className="line-clamp-1 text-xs text-muted">{stack.lastChange.statusDetail}</p>
                )}
                {stack.health === "degraded" && <p className="line-clamp-1 text-xs text-muted">{stack.healthDetail}</p>}
              </div>
              <div className="flex flex-wrap gap-1.5">
                <StackBadges stack={stack} />
              </div>
            </div>
          </Link>
        </li>
      ))}
    </ul>
  );
}

export function StackFigures({ stack: { revision, objectCount } }: { stack: StackSummary }): ReactNode {
  return `${revision > 0 ? `Revision ${revision}` : "No revision yet"} · ${count(objectCount, "object")}`;
}

export function StackBadges({ stack }: { stack: StackState }): ReactNode {
  const { status } = stack.lastChange;
  return (
    <>
      {!stack.deleted && <StateBadge look={driftLook(stack)} />}
      <StateBadge look={healthLook(stack)} />
      {(status === "running" || wasCutShort(stack)) && (
        <StateBadge look={{ ...statusLooks[status], label: `Last change ${status}` }} />
      )}
    </>
  );
}
