import {
  keepPreviousData,
  skipToken,
  useMutation,
  useQuery,
  useQueryClient,
  type UseMutationResult,
  type UseQueryOptions,
  type UseQueryResult,
} from "@tanstack/react-query";
import type { StackId } from "@/lib/intents/stack";
import { masksAsText } from "@/lib/manifests/secrets";
import type { Page } from "@/lib/wire/lists";
import type {
  RevisionDiff,
  RevisionView,
  StackSummary,
  StackView,
  RepositoryList,
  TrackedRefList,
} from "@/lib/wire/stacks";
import type { Versions } from "@/lib/wire/versions";
import { request, type Query } from "./request";

export const stacksKey = ["stacks"] as const;

// Drift, health and Git are looked at on a schedule, and no event tells of the result.
const refetchInterval = 20_000;

function intervalFor(
  stacks: (Pick<StackSummary, "health" | "healthCheckedAt"> & { deleted?: boolean })[] = [],
): number {
  const isSettling = stacks.some(
    ({ deleted, health, healthCheckedAt }) => !deleted && (!healthCheckedAt || health === "progressing"),
  );
  return isSettling ? 2000 : refetchInterval;
}

/** The same path serves for a stack's page and, under `/api/v1`, for its data. */
export function stackPath({ cluster, namespace, stack }: StackId, rest = ""): string {
  return `/stacks/${[cluster, namespace, stack].map(encodeURIComponent).join("/")}${rest}`;
}

/** Every page, because the list is searched in the browser. */
async function allStacks(filters: Query, signal: AbortSignal, cursor?: string): Promise<StackSummary[]> {
  const query = { ...filters, limit: 500, cursor };
  const { items, next } = await request<Page<StackSummary>>("/stacks", { query, signal });
  return next ? [...items, ...(await allStacks(filters, signal, next))] : items;
}

export function useStacks(filters: Query): UseQueryResult<StackSummary[]> {
  return useQuery({
    queryKey: [...stacksKey, "list", filters],
    queryFn: ({ signal }) => allStacks(filters, signal),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => intervalFor(state.data),
  });
}

export function useVersions(): UseQueryResult<Versions> {
  return useQuery({
    queryKey: [...stacksKey, "versions"],
    queryFn: ({ signal }) => request<Versions>("/versions", { signal }),
    refetchInterval: ({ state }) => intervalFor(state.data?.items.flatMap(({ instances }) => instances)),
  });
}

export function useStack(id: StackId): UseQueryResult<StackView> {
  return useQuery({
    queryKey: [...stacksKey, "one", stackPath(id)],
    queryFn: ({ signal }) => request<StackView>(stackPath(id), { signal }),
    refetchInterval: ({ state }) => intervalFor(state.data && [state.data]),
    // An edit starts from the newest revision, never from a copy left by an earlier visit.
    gcTime: 0,
  });
}

export function useDriftCheck(id: StackId): UseMutationResult<StackView, Error, void> {
  const client = useQueryClient();
  return useMutation({
    mutationFn: () => request<StackView>(stackPath(id, "/drift"), { body: {} }),
    onSettled: () => client.invalidateQueries({ queryKey: stacksKey }),
  });
}

function revisionQuery(id: StackId, number: number): UseQueryOptions<RevisionView> {
  return {
    queryKey: ["revision", stackPath(id), number],
    queryFn: ({ signal }) => request<RevisionView>(stackPath(id, `/revisions/${number}`), { signal }),
    staleTime: Infinity,
  };
}

export function useRevision(id: StackId, number: number): UseQueryResult<RevisionView> {
  return useQuery(revisionQuery(id, number));
}

const forEditing = (revision: RevisionView): RevisionView => ({ ...revision, files: masksAsText(revision.files) });

/** With each Secret's masks where what is typed over them is what is stored. */
export function useRevisionToEdit(id: StackId, number: number): UseQueryResult<RevisionView> {
  return useQuery({ ...revisionQuery(id, number), select: forEditing, enabled: number > 0 });
}

const noFiles: RevisionView["files"] = [];

/** Undefined until they have arrived. Before its first revision, a stack has none. */
export function useRevisionFiles(id: StackId, number: number): RevisionView["files"] | undefined {
  const { data } = useRevisionToEdit(id, number);
  return number > 0 ? data?.files : noFiles;
}

export function useRevisionDiff(id: StackId, from: number, to: number): UseQueryResult<RevisionDiff> {
  return useQuery({
    queryKey: ["revision-diff", stackPath(id), from, to],
    queryFn: ({ signal }) => request<RevisionDiff>(stackPath(id, "/diff"), { query: { from, to }, signal }),
    staleTime: Infinity,
  });
}

export function useRepositories(cluster: string, namespace: string | undefined): UseQueryResult<RepositoryList> {
  return useQuery({
    queryKey: ["repositories", cluster, namespace],
    queryFn: namespace ? () => request<RepositoryList>("/repositories", { query: { cluster, namespace } }) : skipToken,
  });
}

export function useTrackedRefs(cluster: string): UseQueryResult<TrackedRefList> {
  return useQuery({
    queryKey: [...stacksKey, "tracked", cluster],
    queryFn: ({ signal }) => request<TrackedRefList>("/tracked", { query: { cluster }, signal }),
    refetchInterval,
  });
}
