import { standing } from "@/cli/text/change";
import type { ChangeView } from "@/lib/wire/changes";
import { linkTo, type Connection } from "./connection";
import type { Ending } from "./endings";
import { request } from "./request";
import { waitFor, type WaitOptions } from "./wait";

/** `ending` is absent while it waits for a review. */
type Revert = { id: string; number: number; url: string; status: ChangeView["status"]; ending?: Ending };

/** What has come of the way back of a change that has ended, once its revert has ended too. */
export async function followWayBack(
  connection: Connection,
  change: ChangeView,
  options: WaitOptions,
): Promise<{ revert?: Revert; lines: string[] }> {
  const since = change.timeline.findLastIndex(({ action }) => action === "change.started");
  const said = change.timeline.slice(since + 1).findLast(({ action }) => action === "change.way-back")?.details.summary;
  if (change.revertDue) return { lines: [said ?? "Its revert has yet to start."] };
  const link = change.revertedBy.at(-1);
  if (!said || !link) return { lines: said ? [said] : [] };

  const proposed = await request<ChangeView>(connection, `/changes/${link.id}`, "plan");
  const url = linkTo(connection, link);
  if (proposed.status === "pending") return { revert: { ...link, url, status: "pending" }, lines: [said, url] };
  options.note(`#${change.number} is being reverted by #${link.number}.`);
  const { change: revert, ending } = await waitFor(connection, proposed, options);
  const lasting = change.plan.wayBack?.lasting ?? [];
  return {
    revert: { ...link, url, status: revert.status, ending },
    lines: [
      `Its revert${ending === "timeout" ? " goes on" : ""}: ${standing(revert)}`,
      url,
      ...lasting.map((sentence) => `Not undone: ${sentence}`),
    ],
  };
}
