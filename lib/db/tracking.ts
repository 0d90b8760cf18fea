import { trackingKey, type TrackedRef } from "@/lib/config/schema";
import { canonicalJson } from "@/lib/kube/json";
import { openStatuses } from "@/lib/workflow/change";
import { findChanges, type ChangeRecord } from "./changes";
import { openJson, sealJson } from "./packed";
import type { Reader, Transaction } from "./store";

/** A commit, and a keyed digest of the manifests that it gave. */
export type Version = { commit: string; contents: string };

export type TrackingState = {
  commit?: string | undefined;
  /** The last version that was dealt with: proposed, or found to need no change. */
  settled?: Version | undefined;
  changeId?: string | undefined;
  checkedAt?: string | undefined;
  /** An error from planning was worded for the owner, who may see more than others. */
  error?: { message: string; fromPlanning: boolean } | undefined;
};

function settingsOf({ source, chart, values, owner }: TrackedRef): string {
  return canonicalJson({ source, chart, values, owner });
}

/** Empty again once the configuration gives the stack another source or owner. */
export async function readTracking({ client, keys }: Reader, tracked: TrackedRef): Promise<TrackingState> {
  const stack = trackingKey(tracked);
  const row = await client.trackedRef.findUnique({ where: { stack, settings: settingsOf(tracked) } });
  return row ? openJson<TrackingState>(keys, `tracking of ${stack}`, row.sealed) : {};
}

export async function updateTracking(tx: Transaction, tracked: TrackedRef, update: TrackingState): Promise<void> {
  const stack = trackingKey(tracked);
  const state = { ...(await readTracking(tx, tracked)), ...update };
  const columns = {
    settings: settingsOf(tracked),
    sealed: sealJson(tx.keys, `tracking of ${stack}`, state),
  };
  await tx.client.trackedRef.upsert({ where: { stack }, create: { stack, ...columns }, update: columns });
}

export async function insertProposal(
  { client }: Transaction,
  tracked: TrackedRef,
  changeId: string,
  version: Version,
): Promise<void> {
  await client.proposal.create({ data: { changeId, stack: trackingKey(tracked), ...version } });
}

export async function wasRejected({ client }: Reader, tracked: TrackedRef, version: Version): Promise<boolean> {
  // Someone may have amended it since.
  const rejected = [{ status: "rejected", amenderId: null }, { earlierRuns: { some: { status: "rejected" } } }];
  const where = { stack: trackingKey(tracked), ...version, change: { OR: rejected } };
  return (await client.proposal.count({ where })) > 0;
}

/** The tracker's own changes to the stack that may still write, under any owner. Never one that a person requested or amended. */
export function openProposals(reader: Reader, tracked: TrackedRef): Promise<ChangeRecord[]> {
  return findChanges(reader, {
    where: { proposal: { stack: trackingKey(tracked) }, amenderId: null, status: { in: openStatuses } },
  });
}
