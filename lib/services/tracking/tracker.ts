import { trackingKey } from "@/lib/config/tracked";
import { reportError } from "@/lib/db/report";
import type { App } from "@/lib/services/app";
import { durationMs } from "@/lib/workflow/duration";
import { lookAt } from "./look";

// For each cluster, so that one that hangs cannot take every place.
const looksAtOnce = 4;

/** Looks at each tracked ref on its own schedule, and at once when it is new or its entry is edited. */
export function startTracker(app: App, pollMs = 1000): { stop(): Promise<void> } {
  const running = new Map<string, { cluster: string; look: Promise<void> }>();
  const lastLooks = new Map<string, { entry: string; at: number }>();

  function startDueLooks(): void {
    const due = app.config().tracked.flatMap((tracked) => {
      const [key, entry] = [trackingKey(tracked), JSON.stringify(tracked)];
      const last = lastLooks.get(key);
      const dueAt = last?.entry === entry ? last.at + durationMs(tracked.every) : 0;
      return dueAt <= Date.now() && !running.has(key) ? [{ tracked, key, entry, dueAt }] : [];
    });
    for (const { tracked, key, entry } of due.sort((a, b) => a.dueAt - b.dueAt)) {
      if ([...running.values()].filter(({ cluster }) => cluster === tracked.cluster).length >= looksAtOnce) continue;
      const look = lookAt(app, tracked)
        .catch((err: unknown) => reportError(app.store, err, "Could not look at a tracked ref", { stack: key }))
        .finally(() => {
          lastLooks.set(key, { entry, at: Date.now() });
          running.delete(key);
        });
      running.set(key, { cluster: tracked.cluster, look });
    }
  }

  const timer = setInterval(startDueLooks, pollMs);
  return {
    async stop() {
      clearInterval(timer);
      await Promise.all([...running.values()].map(({ look }) => look));
    },
  };
}
