import { reportError } from "@/lib/db/report";
import type { ChangeNotice } from "@/lib/db/store";
import { currentActor } from "@/lib/services/accounts/current-actor";
import type { Caller } from "@/lib/services/app";
import type { ChangeEvent } from "@/lib/wire/changes";
import { hasRoleIn } from "@/lib/workflow/grants";

const recheckMs = 5000;

/**
 * Tells of each change that the caller may see, by the grants that they have at that moment, and calls `onSignedOut`
 * once their session or token has ended. Answers with a stop.
 */
export function watchChanges(caller: Caller, send: (event: ChangeEvent) => void, onSignedOut?: () => void): () => void {
  const { store } = caller;
  let stopped = false;
  const listener = (notice?: ChangeNotice): void => {
    currentActor(store, caller)
      .then((actor) => {
        if (stopped) return;
        if (!actor) onSignedOut?.();
        else if (notice && hasRoleIn(actor, "viewer", notice.places)) send({ id: notice.id });
      })
      .catch((err: unknown) => reportError(store, err, "Could not send a live update"));
  };
  store.notices.on("change", listener);
  const recheck = setInterval(listener, recheckMs);
  return () => {
    stopped = true;
    clearInterval(recheck);
    store.notices.off("change", listener);
  };
}
