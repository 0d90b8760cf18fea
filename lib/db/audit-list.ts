import { emailSchema } from "@/lib/intents/person-names";
import { invalidAt } from "@/lib/plan/problem";
import type { AuditDetails, AuditEntryView } from "@/lib/wire/audit";
import type { AuditAction } from "@/lib/wire/audit-actions";
import type { Page } from "@/lib/wire/lists";
import { hasRoleIn, isOperator, type Actor } from "@/lib/workflow/grants";
import { changeRelations, recordOf, type ChangeRecord } from "./changes";
import type { AuditEntry, Prisma } from "./generated/client";
import { fillPage, type PageRequest } from "./paging";
import { inCluster, mayView, roughlyWithinGrants } from "./places";
import { placeIndexes, readRarest } from "./search";
import type { Reader } from "./store";

export type AuditFilter = PageRequest & {
  change?: string;
  cluster?: string;
  namespace?: string;
  action?: string[];
  actor?: string;
  from?: Date;
  to?: Date;
};

const include = { change: { select: { id: true, number: true, title: true, cluster: true, places: true } } } as const;
type Row = Prisma.AuditEntryGetPayload<{ include: typeof include }>;

function viewOf({ seq, at, action, actorId, actorName, actorEmail, details, hash }: AuditEntry): AuditEntryView {
  return {
    seq,
    at: at.toISOString(),
    // Only `appendAudit` writes this column.
    action: action as AuditAction,
    actor: actorId === null ? null : { id: actorId, name: actorName ?? "", email: actorEmail ?? "" },
    details: JSON.parse(details),
    hash,
  };
}

// Each is a parameter of a query, and Prisma gives SQLite at most 999.
const mostActors = 200;

/** Names are compared here, since the databases differ on the case of letters beyond ASCII. */
async function actedBy({ client }: Reader, actor: string | undefined): Promise<Prisma.AuditEntryWhereInput> {
  if (!actor || emailSchema.safeParse(actor).success) return { actorEmail: actor || undefined };
  const users = await client.user.findMany({ select: { id: true, name: true, email: true } });
  const words = actor.split(/\s+/);
  const named = users.filter(({ name, email }) =>
    words.every((word) => `${name.toLowerCase()} ${email}`.includes(word)),
  );
  if (named.length > mostActors)
    throw invalidAt("actor", `More than ${mostActors} people match "${actor}". Give more of the name.`);
  return { actorId: { in: named.map(({ id }) => id) } };
}

async function matching(reader: Reader, filter: AuditFilter): Promise<Prisma.AuditEntryWhereInput> {
  const { change, action, actor, from, to } = filter;
  return {
    changeId: change,
    action: action && { in: action },
    at: { gte: from, lte: to },
    ...(await actedBy(reader, actor)),
  };
}

function visibleIn(viewer: Actor, { cluster, namespace }: AuditFilter): Prisma.ChangeWhereInput {
  const places = namespace === undefined ? undefined : { some: { namespace } };
  return { AND: [roughlyWithinGrants(viewer, "viewer"), inCluster(cluster), { places }] };
}

export async function timelineOf({ client }: Reader, changeId: string): Promise<AuditEntryView[]> {
  return (await client.auditEntry.findMany({ where: { changeId }, orderBy: { seq: "asc" } })).map(viewOf);
}

const comment: AuditAction = "change.commented";

/** The timeline without its comments, of which there can be any number. */
export async function historyOf({ client }: Reader, changeId: string): Promise<AuditEntryView[]> {
  const where = { changeId, action: { not: comment } };
  return (await client.auditEntry.findMany({ where, orderBy: { seq: "asc" } })).map(viewOf);
}

export async function lastCommentOf({ client }: Reader, changeId: string): Promise<number | undefined> {
  const where = { changeId, action: comment };
  return (await client.auditEntry.findFirst({ where, orderBy: { seq: "desc" }, select: { seq: true } }))?.seq;
}

/** Oldest first, from after the entry whose `seq` is the cursor. */
export async function commentsOf(
  { client }: Reader,
  changeId: string,
  { limit, cursor }: PageRequest,
): Promise<Page<AuditEntryView>> {
  const where = { changeId, action: comment, seq: { gt: cursor } };
  const rows = await client.auditEntry.findMany({ where, orderBy: { seq: "asc" }, take: limit + 1 });
  const items = rows.slice(0, limit).map(viewOf);
  return { items, next: rows.length > limit ? String(items.at(-1)?.seq) : null };
}

const stackActions: string[] = ["stack.drifted", "stack.degraded"] satisfies AuditAction[];

function isVisible(viewer: Actor, { cluster, namespace }: AuditFilter, row: Row): boolean {
  if (!stackActions.includes(row.action)) return row.change === null || mayView(viewer, row.change.places);
  const { places = [] }: AuditDetails = JSON.parse(row.details);
  const isAskedFor = places.some(
    (place) => (cluster ?? place.cluster) === place.cluster && (namespace ?? place.namespace) === place.namespace,
  );
  return isAskedFor && hasRoleIn(viewer, "viewer", places);
}

/** Apart, each can be read from an index, in order. Joined by OR they cannot. */
async function visibleParts(
  reader: Reader,
  viewer: Actor,
  filter: AuditFilter,
): Promise<Prisma.AuditEntryWhereInput[]> {
  const isAnywhere = !filter.cluster && !filter.namespace;
  if (isOperator(viewer) && isAnywhere) return [{}];
  // An entry that is about no change or stack is in no place.
  const own = isAnywhere ? [{ changeId: null, actorId: viewer.id }] : [];
  const others = [...own, ...stackActions.map((action) => ({ action }))];
  const change = visibleIn(viewer, filter);
  const batch = await readRarest(reader, placeIndexes(viewer, "viewer", filter));
  if (!batch || batch.next !== undefined) return [...others, { changeId: { not: null }, change }];
  // The entries of a few changes could lie anywhere in the trail.
  const few = await reader.client.change.findMany({
    where: { ...change, number: { in: batch.numbers } },
    select: { id: true },
  });
  return [...others, { changeId: { in: few.map(({ id }) => id) } }];
}

/** Entries of the changes and stacks that the viewer may see. Other entries are for operators, and for whoever acted. */
export async function listAudit(reader: Reader, viewer: Actor, filter: AuditFilter): Promise<Page<AuditEntryView>> {
  const parts = await visibleParts(reader, viewer, filter);
  const sought = await matching(reader, filter);
  async function fetch(lt: number | undefined, take: number): Promise<Row[]> {
    const found = parts.map((part) => {
      const where = { AND: [part, sought], seq: { lt } };
      return reader.client.auditEntry.findMany({ where, orderBy: { seq: "desc" }, take, include });
    });
    return (await Promise.all(found))
      .flat()
      .sort((a, b) => b.seq - a.seq)
      .slice(0, take);
  }
  const page = await fillPage(filter, "seq", fetch, (row) => isVisible(viewer, filter, row));
  const items = page.items.map((row) => {
    if (row.change === null) return viewOf(row);
    const { places, ...about } = row.change;
    const clusters = new Set([about.cluster, ...places.filter(({ former }) => !former).map(({ cluster }) => cluster)]);
    return { ...viewOf(row), change: { ...about, clusters: [...clusters] } };
  });
  return { items, next: page.next };
}

/** The changes that the viewer may see and that have a matching entry, each with all of its entries. */
export async function listAuditedChanges(
  reader: Reader,
  viewer: Actor,
  filter: AuditFilter,
): Promise<Page<{ change: ChangeRecord; timeline: AuditEntryView[] }>> {
  const where = { ...visibleIn(viewer, filter), auditEntries: { some: await matching(reader, filter) } };
  const include = { ...changeRelations, auditEntries: { orderBy: { seq: "asc" } } } as const;
  const fetch = (lt: number | undefined, take: number) =>
    reader.client.change.findMany({ where: { ...where, number: { lt } }, orderBy: { number: "desc" }, take, include });
  const { items, next } = await fillPage(filter, "number", fetch, (row) => mayView(viewer, row.places));
  return {
    items: items.map(({ auditEntries, ...row }) => ({ change: recordOf(row), timeline: auditEntries.map(viewOf) })),
    next,
  };
}
