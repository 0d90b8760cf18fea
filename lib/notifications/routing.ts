import type { Receiver } from "@/lib/config/notifications";
import type { Message } from "@/lib/db/outbox";
import { covers } from "@/lib/workflow/grants";

/** As with a viewer's grants, a receiver has to cover every place of the change or stack: a title or an error can name any. */
export function isFor(receiver: Receiver, { type, places }: Pick<Message, "type" | "places">): boolean {
  return receiver.events.includes(type) && places.length > 0 && places.every((place) => covers(receiver, place));
}
