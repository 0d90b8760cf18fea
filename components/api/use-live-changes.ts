import { useQueryClient, type QueryClient, type QueryFilters } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { auditKey } from "./audit";
import { changesKey } from "./changes";
import { apiUrl } from "./request";
import { stacksKey } from "./stacks";

const liveRoots: unknown[] = [...changesKey, ...auditKey, ...stacksKey];
const live: QueryFilters = { predicate: ({ queryKey: [root] }) => liveRoots.includes(root) };

/** Runs one refresh at a time, so that a burst of events cannot keep cancelling the fetch of a large plan. */
function refresherOf(client: QueryClient): () => Promise<void> {
  let wanted = false;
  let running = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      // A fetch that is already under way may have been answered before the event, so another has to follow it.
      wanted = client.isFetching(live) > 0;
      const startedAt = performance.now();
      await client.invalidateQueries(live, { cancelRefetch: false });
      // Resting as long as the refresh took leaves time for the run and the reader.
      const rest = Math.min(Math.max(performance.now() - startedAt, 150), 2000);
      await new Promise((resolve) => setTimeout(resolve, rest));
    }
    running = false;
  };
}

/** Keeps changes, stacks and the audit trail up to date. Returns false while the server's events cannot be reached. */
export function useLiveChanges(): boolean {
  const client = useQueryClient();
  const [connected, setConnected] = useState(true);

  useEffect(() => {
    const refresh = refresherOf(client);
    let source: EventSource | undefined;
    let retry: ReturnType<typeof setTimeout> | undefined;
    let failures = 0;

    function disconnect(): void {
      clearTimeout(retry);
      source?.close();
    }

    function connect(): void {
      disconnect();
      // Over HTTP/1.1 a browser allows six connections to a host, which hidden tabs would soon use up.
      if (document.hidden) return;
      source = new EventSource(apiUrl("/events"));
      source.addEventListener("change", refresh);
      source.addEventListener("open", () => {
        failures = 0;
        setConnected(true);
        void refresh();
      });
      // EventSource gives up for good on an error status, so reconnecting is done here.
      source.addEventListener("error", () => {
        disconnect();
        failures += 1;
        if (failures > 1) setConnected(false);
        // It hides the status too. An ordinary read finds out whether the sign-in has ended.
        void client.invalidateQueries({ queryKey: ["me"] });
        retry = setTimeout(connect, Math.min(1000 * failures, 10_000));
      });
    }

    connect();
    document.addEventListener("visibilitychange", connect);
    return () => {
      document.removeEventListener("visibilitychange", connect);
      disconnect();
    };
  }, [client]);

  return connected;
}
