import { setTimeout as sleep } from "node:timers/promises";
import { ApiError, hasStatus, type ApiClient, type WatchEvent } from "@/sandbox/api-client";
import type { Log } from "@/sandbox/log";
import type { Metadata } from "./objects";
import { WorkQueue, type Outcome } from "./work-queue";

export type Reconciler<T> = {
  collection: string;
  delayMs: number;
  observe?(event: WatchEvent<T>): void;
  needsWork(object: T): boolean;
  reconcile(object: T): Promise<Outcome>;
};

const CONCURRENCY = 16;
const RECONNECT_MS = 250;

/** Runs a reconciler until `signal` aborts. Each new watch replays every object, so an outage loses nothing. */
export async function follow<T extends { metadata: Metadata }>(
  reconciler: Reconciler<T>,
  { client, signal, log }: { client: ApiClient; signal: AbortSignal; log: Log },
): Promise<void> {
  let lastRefusal: string | undefined;
  const queue = new WorkQueue<T>({
    concurrency: CONCURRENCY,
    delayMs: reconciler.delayMs,
    work: (object) =>
      reconciler.reconcile(object).catch((error: unknown) => {
        // The object is gone or has changed, and in the second case the watch brings its new version.
        if (!hasStatus(error, 404, 409)) throw error;
      }),
    onError: (error) => {
      if (!(error instanceof ApiError) || error.message === lastRefusal) return;
      lastRefusal = error.message;
      log(`The simulation will try again: ${error.message}`);
    },
  });

  while (!signal.aborted) {
    try {
      for await (const event of client.watch<T>(reconciler.collection)) {
        const { object } = event;
        reconciler.observe?.(event);
        if (event.type !== "DELETED" && reconciler.needsWork(object)) queue.add(object.metadata.uid, object);
        else queue.forget(object.metadata.uid);
      }
    } catch {
      // The API server is away, often because a test stopped it.
    }
    await sleep(RECONNECT_MS, undefined, { signal }).catch(() => {});
  }
  queue.stop();
}
