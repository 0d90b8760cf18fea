import { skipToken, useQuery } from "@tanstack/react-query";
import { hasCode, request } from "@/components/api/request";
import { stackPath, stacksKey } from "@/components/api/stacks";
import { useDebounced } from "@/components/ui/use-debounced";
import type { StackId } from "@/lib/intents/stack";
import type { StackView } from "@/lib/wire/stacks";

async function stackAt(path: string, signal: AbortSignal): Promise<StackView | null> {
  try {
    const stack = await request<StackView>(path, { signal });
    return stack.deleted ? null : stack;
  } catch (error) {
    if (hasCode(error, "not-found")) return null;
    throw error;
  }
}

/** Null if there is no such stack, and undefined while that is not known. */
export function useExistingStack(id: StackId | undefined): StackView | null | undefined {
  const wanted = id ? stackPath(id) : "";
  const asked = useDebounced(wanted, 300);
  const { data } = useQuery({
    queryKey: [...stacksKey, "existing", asked],
    queryFn: asked ? ({ signal }) => stackAt(asked, signal) : skipToken,
    refetchInterval: ({ state }) => state.status === "error" && 5000,
    gcTime: 0,
  });
  return wanted === asked ? data : undefined;
}
