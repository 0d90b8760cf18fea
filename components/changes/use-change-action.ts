import { useMutation, useQueryClient, type UseMutationResult } from "@tanstack/react-query";
import { changesKey } from "@/components/api/changes";
import { valueOf } from "@/components/api/request";
import type { Outcome } from "@/lib/wire/problem";

/** Calls a server action on a change. It stays pending until the page shows what came of it. */
export function useChangeAction<Input = void, Answer = null>(
  act: (input: Input) => Promise<Outcome<Answer>>,
  onDone?: (answer: Answer, input: Input) => void,
): UseMutationResult<Answer, Error, Input> {
  const client = useQueryClient();
  return useMutation({
    mutationFn: (input) => valueOf(act(input)),
    onSuccess: onDone,
    // The action's own answer is not put in the cache: the worker may have moved the change on since.
    onSettled: () => client.invalidateQueries({ queryKey: changesKey }),
  });
}
