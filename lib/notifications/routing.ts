import type { Receiver } from "@/lib/config/notifications";
import type { Message } from "@/lib/db/outbox";
import { matchesPattern, type Place } from "@/lib/workflow/grants";

function covers({ clusters, namespaces }: Receiver, { cluster, namespace }: Place): boolean {
  if (!clusters.some((pattern) => matchesPattern(pattern, cluster))) return false;
  return !namespaces || (namespace !== undefined && namespaces.some((pattern) => matchesPattern(pattern, namespace)));
}

/** As with a viewer's grants, a receiver has to cover every place of the change: a title or an error can name any. */
export function isFor(receiver: Receiver, { type, places }: Pick<Message, "type" | "places">): boolean {
  return receiver.events.includes(type) && places.length > 0 && places.every((place) => covers(receiver, place));
}
