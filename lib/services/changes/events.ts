// All of a server's event streams share one feed. It gathers the changes that move, and tells of them in rounds: each
// round asks the database once who the listeners are by now, and writes once to each of them.
import { setTimeout as sleep } from "node:timers/promises";
import { holdersOf } from "@/lib/auth/actor";
import { reportError } from "@/lib/db/outages";
import type { ChangeNotice, Store } from "@/lib/db/store";
import { currentActor } from "@/lib/services/accounts/access";
import type { Caller } from "@/lib/services/app";
import type { ChangeEvent } from "@/lib/wire/changes";
import type { Actor } from "@/lib/workflow/grants";
import { maySeeSome } from "@/lib/workflow/partial";

const recheckMs = 5000;
// A round's work grows with the listeners, and so does the rest after it.
const restMsPerListener = 5;
const longestRestMs = 1000;

type Listener = { caller: Caller; send(events: ChangeEvent[]): void; onSignedOut?: (() => void) | undefined };
type Feed = { listeners: Set<Listener>; stop(): void };

const feeds = new WeakMap<Store, Feed>();

async function actorsNow({ store, config }: Caller, listeners: Listener[]): Promise<Map<Listener, Actor | undefined>> {
  const signedIn = listeners.filter(({ caller }) => caller.credential);
  const credentials = signedIn.flatMap(({ caller }) => caller.credential ?? []);
  const holders = await holdersOf(store, config(), credentials);
  const actors = new Map(signedIn.map((listener, index) => [listener, holders[index]]));
  for (const listener of listeners)
    if (!actors.has(listener)) actors.set(listener, await currentActor(store, listener.caller));
  return actors;
}

function startFeed(first: Caller): Feed {
  const { store } = first;
  const listeners = new Set<Listener>();
  const untold = new Map<string, ChangeNotice>();
  let isWanted = false;
  let isRunning = false;

  async function round(): Promise<void> {
    const notices = [...untold.values()];
    const actors = await actorsNow(first, [...listeners]);
    // Only now, so that after an outage the next round tells of them. One that has moved again meanwhile stays.
    for (const notice of notices) if (untold.get(notice.id) === notice) untold.delete(notice.id);
    for (const [listener, actor] of actors) {
      if (!listeners.has(listener)) continue;
      const visible = actor ? notices.filter(({ places, requests }) => maySeeSome(actor, places, requests)) : [];
      if (!actor) listener.onSignedOut?.();
      else if (visible.length > 0) listener.send(visible.map(({ id }) => ({ id })));
    }
  }

  async function wake(): Promise<void> {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    while (isWanted && listeners.size > 0) {
      isWanted = false;
      await round().catch((err: unknown) => reportError(store, err, "Could not send a live update"));
      await sleep(Math.min(listeners.size * restMsPerListener, longestRestMs));
    }
    isRunning = false;
  }

  function onChange(notice: ChangeNotice): void {
    untold.set(notice.id, { ...notice });
    void wake();
  }
  store.notices.on("change", onChange);
  const recheck = setInterval(wake, recheckMs);
  return {
    listeners,
    stop() {
      clearInterval(recheck);
      store.notices.off("change", onChange);
    },
  };
}

/**
 * Tells of each change that the caller may see, by the grants that they have at that moment, and calls `onSignedOut`
 * once their session or token has ended. Answers with a stop.
 */
export function watchChanges(caller: Caller, send: Listener["send"], onSignedOut?: () => void): () => void {
  const feed = feeds.get(caller.store) ?? startFeed(caller);
  feeds.set(caller.store, feed);
  const listener = { caller, send, onSignedOut };
  feed.listeners.add(listener);
  return () => {
    if (!feed.listeners.delete(listener) || feed.listeners.size > 0) return;
    feed.stop();
    feeds.delete(caller.store);
  };
}
