import type { Promoted } from "@/lib/intents/stack";
import type { ManifestFile } from "@/lib/kube/manifest";
import type { ChartRecord } from "@/lib/plan/chart";
import type { AppliedObject } from "@/lib/plan/plan";
import type { RevisionSummary } from "@/lib/wire/stacks";
import { endedDegraded } from "@/lib/workflow/watch";
import { changeRelations } from "./changes";
import { openPacked, pack, sealPacked, type Packed, type Shelf } from "./packed";
import type { Reader, Store, Transaction } from "./store";

/** In `files` the values of Secrets are masked. */
export type RevisionContents = { files: ManifestFile[]; applied: AppliedObject[]; chart?: ChartRecord };

/** `requestedAt` is when its change was submitted. */
export type Revision = RevisionContents & {
  createdAt: Date;
  requestedAt: Date;
  isDeletedSince: boolean;
  promoted?: Promoted;
};

type RevisionKey = { stackNumber: number; number: number };

function contextOf({ stackNumber, number }: RevisionKey): string {
  return `revision ${number} of stack ${stackNumber}`;
}

export function revisionShelf({ client, keys }: Reader): Shelf<RevisionKey> {
  const load = async (key: RevisionKey): Promise<string> =>
    (await client.stackRevision.findUnique({ where: { stackNumber_number: key }, select: { sealed: true } }))?.sealed ??
    "";
  return { keys, contextOf, load };
}

export type PackedRevision = Packed & { objectCount: number };

/** Not in a transaction. `stack` is as it stands before this revision. */
export async function packRevision(
  store: Store,
  stack: { number: number; revision: number } | undefined,
  contents: RevisionContents,
): Promise<PackedRevision> {
  const key = stack?.revision ? { stackNumber: stack.number, number: stack.revision } : undefined;
  return {
    ...(await pack(contents, key && { shelf: revisionShelf(store), key })),
    objectCount: contents.applied.length,
  };
}

export async function insertRevision(
  { client, keys }: Transaction,
  key: RevisionKey,
  {
    changeId,
    source,
    chart,
    promoted,
    objectCount,
    ...packed
  }: PackedRevision & Pick<RevisionSummary, "source" | "chart" | "promoted"> & { changeId: string },
): Promise<void> {
  const sealed = sealPacked(keys, contextOf(key), packed);
  const columns = {
    changeId,
    createdAt: new Date(),
    objectCount,
    sealed,
    promoted: promoted && JSON.stringify(promoted),
  };
  await client.stackRevision.create({
    data: { ...key, ...columns, source: source && JSON.stringify(source), chart: chart && JSON.stringify(chart) },
    select: { number: true },
  });
}

export async function readRevision(
  reader: Reader,
  stack: { number: number },
  number: number,
): Promise<Revision | undefined> {
  const key = { stackNumber: stack.number, number };
  const row = await reader.client.stackRevision.findUnique({
    where: { stackNumber_number: key },
    select: { createdAt: true, deletedAt: true, promoted: true, change: { select: { createdAt: true } } },
  });
  if (!row) return undefined;
  const contents = await openPacked<RevisionKey, RevisionContents>(revisionShelf(reader), key);
  return {
    ...contents,
    createdAt: row.createdAt,
    requestedAt: row.change.createdAt,
    isDeletedSince: row.deletedAt !== null,
    promoted: row.promoted === null ? undefined : JSON.parse(row.promoted),
  };
}

/** Newest first. With `only`, just that one. */
export async function listRevisions(
  { client }: Reader,
  stack: { number: number },
  only?: number,
): Promise<RevisionSummary[]> {
  const { requester } = changeRelations;
  const rows = await client.stackRevision.findMany({
    where: { stackNumber: stack.number, number: only },
    orderBy: { number: "desc" },
    omit: { sealed: true },
    include: {
      change: {
        select: {
          id: true,
          number: true,
          title: true,
          reason: true,
          health: true,
          healthDetail: true,
          requester,
          amendments: true,
        },
      },
    },
  });
  return rows.map(
    ({
      number,
      createdAt,
      objectCount,
      change: { health, healthDetail, amendments, ...change },
      source,
      chart,
      promoted,
    }) => ({
      number,
      objectCount,
      change: { ...change, requester: JSON.parse(amendments ?? "[]").at(-1)?.by ?? change.requester },
      // Only `saveTransition` writes this column.
      health: (endedDegraded({ health, detail: healthDetail })
        ? "degraded"
        : (health ?? undefined)) as RevisionSummary["health"],
      createdAt: createdAt.toISOString(),
      source: source === null ? undefined : JSON.parse(source),
      chart: chart === null ? undefined : JSON.parse(chart),
      promoted: promoted === null ? undefined : JSON.parse(promoted),
    }),
  );
}
