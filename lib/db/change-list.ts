import type { Page } from "@/lib/wire/lists";
import { seenIn, type Status } from "@/lib/workflow/change";
import { hasRoleIn, type Actor, type Role } from "@/lib/workflow/grants";
import { shareOf, type Share } from "@/lib/workflow/partial";
import { refusalOf } from "@/lib/workflow/rules";
import { findChanges, type ChangeRecord } from "./changes";
import type { Change, Prisma } from "./generated/client";
import { fillPage, type PageRequest } from "./paging";
import { inCluster, roughlyWithinGrants } from "./places";
import { byColumns, byUnread, byWords, placeIndexes, readRarest, type Index } from "./search";
import type { Reader } from "./store";

type ChangeFilter = PageRequest & {
  view?: "review" | "mine" | "unread" | "all";
  status?: Status[];
  number?: number;
  cluster?: string;
  namespace?: string;
  q?: string;
};

/** A change is in the view if any of these columns has its value. */
function columnsOf(view: ChangeFilter["view"], { id }: Actor): Partial<Change> | undefined {
  if (view === "review") return { status: "pending", awaitsReview: true };
  return view === "mine" ? { requesterId: id, onBehalfOfId: id, amenderId: id } : undefined;
}

/** "#13" is that change's number, and also text, as when a reason names a ticket. */
function numberIn(word: string): number | undefined {
  return /^#\d{1,9}$/.test(word) ? Number(word.slice(1)) : undefined;
}

function roughlyHaving(word: string): Prisma.ChangeWhereInput {
  // Prisma hands % and \ to LIKE as they are. Here each stands for any one character, and `keep` is exact.
  const inText = { searchText: { contains: word.replace(/[%\\\0]/g, "_") } };
  const number = numberIn(word);
  return number === undefined ? inText : { OR: [inText, { number }] };
}

/** All of it is in the change's own search text too, by which the database narrows. */
function searchTextOf({ requester, amendments, reason }: ChangeRecord, share: Share): string {
  const people = [requester, ...amendments.map(({ by }) => by)].flatMap(({ name, email }) => [name, email]);
  const parts = share.requests.flatMap(({ summary }) => (summary ? [summary.title, ...summary.objects] : []));
  return [share.reason === reason ? reason : "", ...people, ...parts].join("\n").toLowerCase();
}

function indexesFor(reader: Reader, viewer: Actor, role: Role, words: string[], filter: ChangeFilter): Index[] {
  if (filter.number !== undefined) return [];
  const [inView, inText] = [columnsOf(filter.view, viewer), byWords(reader, words)];
  const numbers = words.flatMap((word) => numberIn(word) ?? []);
  return [
    inView && byColumns(inView),
    filter.view === "unread" ? byUnread(viewer) : undefined,
    filter.status?.flatMap((status) => byColumns({ status })),
    inText && [inText, ...numbers.flatMap((number) => byColumns({ number }))],
    ...placeIndexes(viewer, role, filter),
  ].filter((index) => index !== undefined);
}

/** `asOfToday` brings the stored changes up to date with the policy and the people. */
export async function listChanges(
  reader: Reader,
  viewer: Actor,
  asOfToday: (changes: ChangeRecord[]) => Promise<ChangeRecord[]>,
  filter: ChangeFilter,
): Promise<Page<ChangeRecord>> {
  const { view, status, cluster, namespace } = filter;
  const words = filter.q?.toLowerCase().split(/\s+/).filter(Boolean) ?? [];
  const role = view === "review" ? "approver" : "viewer";
  const inView = Object.entries(columnsOf(view, viewer) ?? {}).map(([column, value]) => ({ [column]: value }));
  const AND: Prisma.ChangeWhereInput[] = [
    roughlyWithinGrants(viewer, role, { orPart: role === "viewer" }),
    inCluster(cluster),
    { number: filter.number, status: status && { in: status } },
    inView.length > 0 ? { OR: inView } : {},
    view === "review" ? { requesterId: { not: viewer.id } } : {},
    view === "unread" ? { unread: { some: { userId: viewer.id } } } : {},
    namespace === undefined ? {} : { places: { some: { namespace } } },
    ...words.map(roughlyHaving),
  ];
  const now = new Date();
  function keep(change: ChangeRecord): boolean {
    const share = shareOf(viewer, change);
    if (share ? share.requests.length === 0 : !hasRoleIn(viewer, "viewer", seenIn(change))) return false;
    if (share && (view === "review" || view === "unread")) return false;
    // A filter must not tell what the hidden parts hold, by finding the change or by missing it.
    const { requests, places } = share ?? change;
    const text = share ? searchTextOf(change, share) : change.searchText;
    const isAskedFor = (place: { cluster: string }): boolean => (cluster ?? place.cluster) === place.cluster;
    return (
      (!requests || requests.some(isAskedFor)) &&
      (namespace === undefined ||
        places.some((place) => place.namespace === namespace && (!requests || isAskedFor(place)))) &&
      words.every((word) => text.includes(word) || numberIn(word) === change.number) &&
      (view !== "review" || !refusalOf("approve", change, viewer, now) || !refusalOf("review", change, viewer, now))
    );
  }
  const indexes = indexesFor(reader, viewer, role, words, filter);

  async function fetch(before: number | undefined, wanted: number): Promise<ChangeRecord[]> {
    const changes: ChangeRecord[] = [];
    do {
      const batch = await readRarest(reader, indexes, before);
      if (batch?.numbers.length === 0) break;
      const where = { AND, number: batch ? { in: batch.numbers } : { lt: before } };
      const take = wanted - changes.length;
      changes.push(...(await findChanges(reader, { where, orderBy: { number: "desc" }, take })));
      before = batch?.next;
    } while (before !== undefined && changes.length < wanted);
    return asOfToday(changes);
  }
  return fillPage(filter, "number", fetch, keep);
}
