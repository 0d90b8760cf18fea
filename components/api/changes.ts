import { useQuery, type UseInfiniteQueryResult, type UseQueryResult } from "@tanstack/react-query";
import { useEffect } from "react";
import type { ChangeProgress, ChangeSummary, ChangeView } from "@/lib/wire/changes";
import { request, type Query } from "./request";
import { usePages } from "./use-pages";

export const changesKey = ["changes"] as const;

export function useChanges(filters: Query): UseInfiniteQueryResult<ChangeSummary[]> {
  return usePages({ key: changesKey, path: "/changes", filters });
}

type Held = { change: ChangeView; whole: boolean };

/** A plan only ever arrives together with its digest, and progress is only ever joined to the plan that it is about. */
async function readChange(id: string, whole: boolean, held: Held | undefined, signal: AbortSignal): Promise<Held> {
  const path = `/changes/${encodeURIComponent(id)}`;
  if (held && (held.whole || !whole)) {
    const progress = await request<ChangeProgress>(`${path}/progress`, { signal });
    const { planVersion, intent, plan, stale } = held.change;
    if (progress.planVersion === planVersion) return { ...held, change: { ...progress, intent, plan, stale } };
  }
  return { whole, change: await request<ChangeView>(whole ? path : `${path}/outline`, { signal }) };
}

/** In outline, until it is wanted `whole`. */
export function useChange(id: string, whole: boolean): UseQueryResult<Held> {
  const query = useQuery({
    queryKey: [...changesKey, "one", id],
    queryFn: ({ client, queryKey, signal }) => readChange(id, whole, client.getQueryData<Held>(queryKey), signal),
    // A review starts from the plan as it is now, never from a copy left by an earlier visit.
    gcTime: 0,
  });
  const { data, refetch } = query;
  const lacking = whole && data?.whole === false;
  useEffect(() => {
    if (lacking) void refetch();
  }, [lacking, refetch]);
  return query;
}
