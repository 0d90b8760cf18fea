import type { TrackedRef } from "@/lib/config/tracked";
import { findChange, saveTransition, type ChangeRecord } from "@/lib/db/changes";
import { transaction, type Transaction } from "@/lib/db/store";
import {
  insertProposal,
  openProposals,
  readTracking,
  updateTracking,
  wasRejected,
  type Version,
} from "@/lib/db/tracking";
import { stackIdOf, type Pin } from "@/lib/intents/stack";
import { canonicalJson } from "@/lib/kube/json-text";
import { blockersOf } from "@/lib/plan/finding";
import { writingSteps } from "@/lib/plan/plan";
import type { Caller } from "@/lib/services/app";
import { planPinned } from "@/lib/services/changes/plan-request";
import { submitChange } from "@/lib/services/changes/submit";
import { Problem } from "@/lib/wire/problem";

const short = (commit: string): string => commit.slice(0, 7);

/** Marks a version as dealt with, and withdraws what the tracker proposed before it. */
async function settle(tx: Transaction, tracked: TrackedRef, version: Version, outcome: string): Promise<void> {
  const summary = `Superseded by commit ${short(version.commit)}, ${outcome}.`;
  for (const change of await openProposals(tx, tracked)) {
    if (change.status !== "pending") continue;
    const event = { action: "change.superseded", actor: null, details: { summary } } as const;
    await saveTransition(tx, change, { status: "withdrawn", statusDetail: summary }, event);
  }
  await updateTracking(tx, tracked, { settled: version });
}

async function recordProposal(
  tx: Transaction,
  tracked: TrackedRef,
  version: Version,
  change: ChangeRecord,
): Promise<void> {
  // A server that is shutting down may overlap with its successor. Throwing takes this second change back.
  if ((await readTracking(tx, tracked)).settled?.commit === version.commit) {
    throw new Problem("wrong-state", `Commit ${short(version.commit)} has just been proposed.`);
  }
  await settle(tx, tracked, version, `in change #${change.number}`);
  await insertProposal(tx, tracked, change.id, version);
  await updateTracking(tx, tracked, { changeId: change.id });
}

/** Requests a commit in the owner's name, unless there is nothing new in it to review. */
export async function propose(owner: Caller, tracked: TrackedRef, pinned: Pin): Promise<void> {
  const { store } = owner;
  const version = { commit: pinned.commit, contents: store.keys.sign("submission", canonicalJson(pinned.files)) };
  const { settled, changeId } = await readTracking(store, tracked);
  const passOver = (): Promise<void> => transaction(store, (tx) => updateTracking(tx, tracked, { settled: version }));
  if (settled?.contents === version.contents) return passOver();
  if (await wasRejected(store, tracked, version)) {
    return transaction(store, (tx) => settle(tx, tracked, version, "which was rejected earlier"));
  }

  const open = await openProposals(store, tracked);
  const intent = { type: "stack-apply", ...stackIdOf(tracked), source: tracked.source } as const;
  const planned = await planPinned(owner, { ...intent, pinned });
  const workable = blockersOf(planned.plan.findings).length === 0;
  // The text differs and the plan does not, as after an edit to a comment.
  const last = changeId === undefined ? undefined : await findChange(store, changeId);
  if (workable && last?.digest === planned.plan.digest && ["pending", "rejected"].includes(last.status))
    return passOver();
  if (workable && writingSteps(planned.plan).length === 0) {
    return transaction(store, async (tx) => {
      // Once an approved change has run, this commit may well change something. The next look finds out.
      const pending = (await openProposals(tx, tracked)).filter(({ status }) => status === "pending");
      if (pending.length === open.length) await settle(tx, tracked, version, "which the cluster already matches");
    });
  }
  const reason = `${tracked.source.ref} of ${tracked.source.git} is now at commit ${pinned.commit}.`;
  await submitChange(owner, { intent, reason }, undefined, {
    planned,
    onInsert: (tx, change) => recordProposal(tx, tracked, version, change),
  });
}
