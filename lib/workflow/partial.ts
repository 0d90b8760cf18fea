/**
 * Who sees how much of a sequence. Its row has all that this takes, so a list opens no plan. A part is seen whole or not
 * at all, since its title, its findings and its errors can name any of its places.
 */
import type { Place } from "@/lib/kube/target";
import { risks, type Risk } from "@/lib/plan/plan";
import type { Request } from "@/lib/plan/stages";
import { seenIn, type ChangeState } from "./change";
import { hasRoleIn, type Actor } from "./grants";
import { placesOfRequests } from "./places";

export const seenInPart = "Your grants cover only a part of this sequence, and this takes a grant on all of it.";

/** The intents of those parts whose every place the viewer's grants cover. */
export function visibleRequests(viewer: Actor, requests: Request[] = []): Request[] {
  const hidden = new Set(requests.filter(({ places }) => !hasRoleIn(viewer, "viewer", places)).map(({ part }) => part));
  return requests.filter(({ part }) => !hidden.has(part));
}

/** What takes the place of a sequence's own columns for someone who may not see it all. It may have no part at all. */
export type Share = { requests: Request[]; places: Place[]; title: string; risk: Risk; reason: string };

const mostTitles = 3;

export function titleOfParts(parts: { title: string }[]): string {
  const titles = [...new Set(parts.map(({ title }) => title))];
  const more = titles.length > mostTitles ? [`and ${titles.length - mostTitles} more`] : [];
  return [...titles.slice(0, mostTitles), ...more].join("; ") || "Part of a sequence";
}

type Sequence = Pick<ChangeState, "places" | "formerPlaces" | "requests"> & {
  reason: string;
  revertsId: string | null;
};

/** Undefined for any other kind of change, and for a viewer who may see it all. */
export function shareOf(viewer: Actor, change: Sequence): Share | undefined {
  if (!change.requests || hasRoleIn(viewer, "viewer", seenIn(change))) return undefined;
  const requests = visibleRequests(viewer, change.requests);
  const parts = requests.flatMap(({ summary }) => summary ?? []);
  return {
    requests,
    places: placesOfRequests({ requests }),
    title: titleOfParts(parts),
    risk: risks.findLast((risk) => parts.some((part) => part.risk === risk)) ?? "low",
    // An automatic revert's reason can name objects of any part.
    reason: change.revertsId ? "It reverts an earlier change." : change.reason,
  };
}

/** Whether the viewer may see the change, or at least one of its parts. */
export function maySeeSome(viewer: Actor, places: Place[], requests: Request[] | undefined): boolean {
  return hasRoleIn(viewer, "viewer", places) || visibleRequests(viewer, requests).length > 0;
}
