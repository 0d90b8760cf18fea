import { useQuery } from "@tanstack/react-query";
import { Pencil } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { request, withQuery } from "@/components/api/request";
import { stackPath } from "@/components/api/stacks";
import { useMe } from "@/components/shell/me";
import { Loaded } from "@/components/ui/states";
import { useUrlState } from "@/components/ui/use-url-state";
import { namespaceOf, type Intent } from "@/lib/intents/intent";
import type { ChangeView } from "@/lib/wire/changes";
import { hasRole } from "@/lib/workflow/grants";

const endedUndone: ChangeView["status"][] = ["stale", "failed", "rejected", "withdrawn", "cancelled", "expired"];

function editorOf(intent: Intent): string | undefined {
  if (intent.type === "mutation-rule-apply") return "/mutations/playground";
  if (intent.type !== "stack-apply" || intent.source || intent.revision || intent.promote) return undefined;
  if (intent.create) return "/stacks/new";
  // With no revision to merge from, an old text would undo whatever came after it.
  return intent.basedOn === undefined ? undefined : stackPath(intent, "/edit");
}

/** Leads from a change that did not get through back to the text that was typed for it. */
export function ReopenLink({ change: { id, status, intent } }: { change: ChangeView }): ReactNode {
  const { cluster } = intent;
  const mayRequest = hasRole(useMe(), "requester", {
    cluster,
    namespace: "stages" in intent ? undefined : namespaceOf(intent),
  });
  const path = editorOf(intent);
  if (!path || !mayRequest || !endedUndone.includes(status)) return null;
  return (
    <Link href={withQuery(path, { cluster, change: id })} className="tap link flex w-fit items-center gap-1.5 text-xs">
      <Pencil className="size-3.5" /> Open its text in the editor
    </Link>
  );
}

/** Gives its children the change that the address names, if it names one. */
export function Reopened({ children }: { children: (change: ChangeView | undefined) => ReactNode }): ReactNode {
  const id = useUrlState().get("change");
  const query = useQuery({
    queryKey: ["reopened", id],
    queryFn: ({ signal }) => request<ChangeView>(`/changes/${encodeURIComponent(id)}`, { signal }),
    enabled: id !== "",
    staleTime: Infinity,
  });
  if (!id) return children(undefined);
  return (
    <Loaded query={query} what="the change">
      {children}
    </Loaded>
  );
}
