import { ChevronRight, SearchX } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { hasCode } from "@/components/api/request";
import { stackPath, useStack } from "@/components/api/stacks";
import { ClusterChip } from "@/components/plans/cluster-chip";
import { ButtonLink } from "@/components/ui/button";
import { Page, pageWidth } from "@/components/ui/page";
import { Empty, Loaded } from "@/components/ui/states";
import { stackName, type StackId } from "@/lib/intents/stack";
import type { StackView } from "@/lib/wire/stacks";

type Props = {
  id: StackId;
  /** What is being done to the stack, on the pages below its own. */
  verb?: string;
  aside?: (stack: StackView) => ReactNode;
  children: (stack: StackView) => ReactNode;
};

/** Loads a stack, and heads each page about it. */
export function StackFrame({ id, verb, aside, children }: Props): ReactNode {
  const query = useStack(id);
  if (!query.data && hasCode(query.error, "not-found", "forbidden")) {
    return (
      <Page title="Stack not found">
        <Empty
          icon={SearchX}
          title="There is no stack here that you may see"
          action={<ButtonLink href="/stacks">See all stacks</ButtonLink>}
        >
          Its first change may not have run yet, or it may be outside your grants.
        </Empty>
      </Page>
    );
  }
  const crumb = "tap hover:text-ink hover:underline";
  return (
    <div className={`${pageWidth} space-y-4 py-5 md:py-7`}>
      <div className="space-y-2">
        <nav aria-label="Breadcrumb" className="flex items-center gap-1 text-muted wrap-anywhere">
          <Link href="/stacks" className={`shrink-0 ${crumb}`}>
            Stacks
          </Link>
          <ChevronRight className="size-3.5" />
          <Link href={stackPath(id)} className={crumb}>
            {stackName(id)}
          </Link>
        </nav>
        <div className="flex min-h-8 flex-wrap items-center justify-between gap-3">
          <h1 className="min-w-0 text-xl font-semibold tracking-tight wrap-anywhere md:text-2xl">
            {verb} {stackName(id)}{" "}
            <span className="font-normal text-muted">{verb === "Promote" || verb === "Release" ? "from" : "on"}</span>{" "}
            <ClusterChip cluster={id.cluster} />
          </h1>
          {query.data && aside?.(query.data)}
        </div>
      </div>
      <Loaded query={query} what="the stack">
        {children}
      </Loaded>
    </div>
  );
}
