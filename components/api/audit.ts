import { useQuery, type UseInfiniteQueryResult, type UseQueryResult } from "@tanstack/react-query";
import type { AuditEntryView, ChainState } from "@/lib/wire/audit";
import { request, type Query } from "./request";
import { usePages } from "./use-pages";

export const auditKey = ["audit"] as const;

export function useAuditEntries(filters: Query): UseInfiniteQueryResult<AuditEntryView[]> {
  // Entries about accounts and the configuration come with no event.
  return usePages({ key: auditKey, path: "/audit", filters, refetchInterval: 15_000 });
}

/** Verifying reads the whole trail, so it waits for `refetch`. */
export function useChainState(): UseQueryResult<ChainState> {
  return useQuery({
    queryKey: ["audit-chain"],
    queryFn: ({ signal }) => request<ChainState>("/audit/chain", { signal }),
    enabled: false,
  });
}
