import { CircleAlert, CircleCheck, CircleDashed } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { stackPath, useTrackedRefs } from "@/components/api/stacks";
import { ClusterChip } from "@/components/plans/cluster-chip";
import { StateBadge, type Look } from "@/components/ui/badge";
import { Section } from "@/components/ui/card";
import { Loaded } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import { stackName, type StackId } from "@/lib/intents/stack";
import type { TrackedRefView } from "@/lib/wire/stacks";
import { GitSource } from "./git-source";

function lookOf({ error, checkedAt }: TrackedRefView): Look {
  if (error) return { label: "Error", tone: "bad", icon: CircleAlert };
  if (!checkedAt) return { label: "Not fetched yet", tone: "neutral", icon: CircleDashed };
  return { label: "Following", tone: "good", icon: CircleCheck };
}

/** Most installations track nothing, so then there is no section. */
export function TrackedRefs({ cluster, isWanted }: { cluster: string; isWanted: (id: StackId) => boolean }): ReactNode {
  const query = useTrackedRefs(cluster);
  const refs = query.data?.items.filter(isWanted) ?? [];
  if (refs.length === 0 && !query.error) return null;
  return (
    <Section title="Tracked in Git" lead="When a ref moves, a change opens for review.">
      <Loaded query={query} what="the tracked refs">
        {() => (
          <ul className="divide-y rounded-lg border">
            {refs.map((tracked) => (
              <TrackedRef key={stackPath(tracked)} tracked={tracked} />
            ))}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}

function TrackedRef({ tracked }: { tracked: TrackedRefView }): ReactNode {
  const { cluster, source, commit, owner, checkedAt, changeId, error } = tracked;
  return (
    <li className="flex flex-wrap items-center gap-x-4 gap-y-1.5 px-3.5 py-2.5">
      <div className="min-w-0 flex-1 basis-64 space-y-0.5 wrap-anywhere">
        <p className="font-medium">{stackName(tracked)}</p>
        <GitSource source={source} commit={commit} />
        <p className="text-xs text-muted">
          On <ClusterChip cluster={cluster} small /> · in the name of {owner}
          {checkedAt && (
            <>
              {" "}
              · checked <Time at={checkedAt} />
            </>
          )}
        </p>
        {error && <p className="text-bad">{error}</p>}
      </div>
      {changeId && (
        <Link href={`/changes/${changeId}`} prefetch={false} className="text-xs link">
          Newest change
        </Link>
      )}
      <StateBadge look={lookOf(tracked)} />
    </li>
  );
}
