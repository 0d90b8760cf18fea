import { loadActor } from "@/lib/auth/actor";
import type { ChangeNotice } from "@/lib/db/store";
import type { Caller } from "@/lib/services/app";
import type { ChangeEvent } from "@/lib/wire/changes";
import { hasRoleIn } from "@/lib/workflow/grants";

/** Tells of each change that the caller may see, by the grants that they have at that moment. Answers with a stop. */
export function watchChanges(
  { store, config, actor: { id: userId } }: Caller,
  send: (event: ChangeEvent) => void,
): () => void {
  let stopped = false;
  const listener = ({ id, places }: ChangeNotice): void => {
    loadActor(store, config(), userId)
      .then((actor) => !stopped && actor && hasRoleIn(actor, "viewer", places) && send({ id }))
      .catch((err: unknown) => store.log.warn({ err }, "Could not send a live update"));
  };
  store.notices.on("change", listener);
  return () => {
    stopped = true;
    store.notices.off("change", listener);
  };
}
