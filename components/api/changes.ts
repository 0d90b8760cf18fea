import {
  keepPreviousData,
  useInfiniteQuery,
  useQuery,
  type UseInfiniteQueryResult,
  type UseQueryResult,
} from "@tanstack/react-query";
import type { ChangeSummary, ChangeView, Page } from "@/lib/wire/changes";
import { request, type Query } from "./request";

export const changesKey = ["changes"] as const;

export function useChanges(filters: Query): UseInfiniteQueryResult<ChangeSummary[]> {
  return useInfiniteQuery({
    queryKey: [...changesKey, "list", filters],
    queryFn: ({ pageParam, signal }) =>
      request<Page<ChangeSummary>>("/changes", { query: { ...filters, limit: 50, cursor: pageParam }, signal }),
    initialPageParam: "",
    getNextPageParam: ({ next }) => next,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    placeholderData: keepPreviousData,
  });
}

export function useChange(id: string): UseQueryResult<ChangeView> {
  return useQuery({
    queryKey: [...changesKey, "one", id],
    queryFn: ({ signal }) => request<ChangeView>(`/changes/${encodeURIComponent(id)}`, { signal }),
    // A review starts from the plan as it is now, never from a copy left by an earlier visit.
    gcTime: 0,
  });
}
