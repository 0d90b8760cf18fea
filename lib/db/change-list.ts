import type { Page } from "@/lib/wire/changes";
import type { Status } from "@/lib/workflow/change";
import { hasRoleIn, type Actor } from "@/lib/workflow/grants";
import type { Policy } from "@/lib/workflow/policy";
import { refusalOf } from "@/lib/workflow/rules";
import { underPolicy } from "@/lib/workflow/terms";
import { changeRelations, recordOf, type ChangeRecord } from "./changes";
import type { Prisma } from "./generated/client";
import { fillPage, type PageRequest } from "./paging";
import { roughlyWithinGrants } from "./places";
import type { Reader } from "./store";

export type ChangeFilter = PageRequest & {
  view?: "review" | "mine" | "all";
  status?: Status[];
  number?: number;
  cluster?: string;
  namespace?: string;
  q?: string;
};

export function listChanges(
  { client }: Reader,
  viewer: Actor,
  policy: Policy,
  filter: ChangeFilter,
): Promise<Page<ChangeRecord>> {
  const { view, status, cluster, namespace } = filter;
  const words = filter.q?.toLowerCase().split(/\s+/).filter(Boolean) ?? [];
  const AND: Prisma.ChangeWhereInput[] = [
    roughlyWithinGrants(viewer, view === "review" ? "approver" : "viewer"),
    { cluster, number: filter.number, status: status && { in: status } },
    view === "review" ? { OR: [{ status: "pending" }, { awaitsReview: true }], requesterId: { not: viewer.id } } : {},
    view === "mine" ? { OR: [{ requesterId: viewer.id }, { onBehalfOfId: viewer.id }] } : {},
    namespace === undefined ? {} : { places: { some: { namespace } } },
    // Prisma hands % and \ to LIKE as they are. Here each stands for any one character, and `keep` is exact.
    ...words.map((word) => ({ searchText: { contains: word.replace(/[%\\\0]/g, "_") } })),
  ];
  const now = new Date();
  const keep = (change: ChangeRecord): boolean =>
    hasRoleIn(viewer, "viewer", change.places) &&
    words.every((word) => change.searchText.includes(word)) &&
    (view !== "review" ||
      !refusalOf("approve", underPolicy(change, policy), viewer, now) ||
      !refusalOf("review", change, viewer, now));
  const fetch = async (lt: number | undefined, take: number): Promise<ChangeRecord[]> => {
    const where = { AND, number: { lt } };
    return (await client.change.findMany({ where, orderBy: { number: "desc" }, take, include: changeRelations })).map(
      recordOf,
    );
  };
  return fillPage(filter, fetch, ({ number }) => number, keep);
}
