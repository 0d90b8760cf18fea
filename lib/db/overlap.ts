import type { Place } from "@/lib/kube/target";
import { openStatuses } from "@/lib/workflow/change";
import { placeOfRow } from "./places";
import type { Reader } from "./store";

type OpenChange = {
  id: string;
  number: number;
  type: string;
  title: string;
  status: string;
  places: Place[];
  keys: string[];
};

type Scope = { cluster: string; except: string | undefined; replaces?: () => Promise<{ id: string }[]> };

/** The newest changes in a cluster that may yet write to one of these targets, each with the keys in common. */
export async function openChangesOn(
  { client }: Reader,
  { cluster, except, replaces }: Scope,
  keys: Set<string>,
  most: number,
): Promise<OpenChange[]> {
  // A plan can have more targets than a query can have parameters, so they are compared here.
  const change = { status: { in: openStatuses } };
  const targets = await client.changeTarget.findMany({
    where: { cluster, change },
    orderBy: { change: { number: "desc" } },
  });
  // Asked between the two reads, so that a proposal that comes or goes meanwhile is either among these or not open.
  const leftOut = new Set([except, ...((await replaces?.()) ?? []).map(({ id }) => id)]);
  const shared = targets.filter(({ changeId, key }) => !leftOut.has(changeId) && keys.has(key));
  if (shared.length === 0) return [];
  const rows = await client.change.findMany({
    where: { ...change, id: { in: [...new Set(shared.map(({ changeId }) => changeId))].slice(0, most) } },
    orderBy: { number: "desc" },
    select: { id: true, number: true, type: true, title: true, status: true, places: true },
  });
  return rows.map((row) => ({
    ...row,
    places: row.places.map(placeOfRow),
    keys: shared.filter(({ changeId }) => changeId === row.id).map(({ key }) => key),
  }));
}
