import {
  keepPreviousData,
  useInfiniteQuery,
  useQuery,
  type UseInfiniteQueryResult,
  type UseQueryResult,
} from "@tanstack/react-query";
import type { AuditEntryView, ChainState } from "@/lib/wire/audit";
import type { Page } from "@/lib/wire/changes";
import { request, type Query } from "./request";

export const auditKey = ["audit"] as const;

export function useAuditEntries(filters: Query): UseInfiniteQueryResult<AuditEntryView[]> {
  return useInfiniteQuery({
    queryKey: [...auditKey, filters],
    queryFn: ({ pageParam, signal }) =>
      request<Page<AuditEntryView>>("/audit", { query: { ...filters, limit: 50, cursor: pageParam }, signal }),
    initialPageParam: "",
    getNextPageParam: ({ next }) => next,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    placeholderData: keepPreviousData,
    // Entries about accounts and the configuration come with no event.
    refetchInterval: 15_000,
  });
}

/** Verifying reads the whole trail, so it is not repeated on every event. */
export function useChainState(): UseQueryResult<ChainState> {
  return useQuery({
    queryKey: ["audit-chain"],
    queryFn: ({ signal }) => request<ChainState>("/audit/chain", { signal }),
    refetchOnWindowFocus: false,
  });
}
