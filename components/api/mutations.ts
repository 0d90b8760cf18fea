import { keepPreviousData, skipToken, useQuery, type UseQueryResult } from "@tanstack/react-query";
import type { MutationPreview, MutationsView } from "@/lib/wire/mutations";
import { request } from "./request";

/** With no cluster nothing is asked. */
export function useMutations(cluster: string | undefined): UseQueryResult<MutationsView> {
  return useQuery({
    queryKey: ["cluster", cluster, "mutations"],
    queryFn: cluster ? ({ signal }) => request<MutationsView>("/mutations", { query: { cluster }, signal }) : skipToken,
    // Rules can be written with kubectl, and no event tells of that or of the webhook's state.
    refetchInterval: 10_000,
    // An edit must not start from a rule as it was on an earlier visit.
    gcTime: 0,
  });
}

export type Trial = { manifests: string; rules?: string; cluster?: string };

export function useMutationPreview(trial: Trial | undefined): UseQueryResult<MutationPreview> {
  return useQuery({
    queryKey: ["mutation-preview", trial],
    queryFn: trial
      ? ({ signal }) => request<MutationPreview>("/mutations/preview", { body: trial, signal })
      : skipToken,
    placeholderData: trial ? keepPreviousData : undefined,
    gcTime: 0,
  });
}
