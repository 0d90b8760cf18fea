import { loadActor } from "@/lib/auth/actor";
import { trackingKey, type TrackedRef } from "@/lib/config/schema";
import { findChange, type ChangeRecord } from "@/lib/db/changes";
import { reportError } from "@/lib/db/outages";
import { transaction, type Reader, type Transaction } from "@/lib/db/store";
import { canBeSuperseded, supersede } from "@/lib/db/supersede";
import {
  insertProposal,
  openProposals,
  readTracking,
  updateTracking,
  wasRejected,
  type TrackingState,
  type Version,
} from "@/lib/db/tracking";
import { findUser } from "@/lib/db/users";
import { fetchSource, pinSource } from "@/lib/git/render";
import { pinChart } from "@/lib/helm/pin";
import { stackIdOf, type Pin } from "@/lib/intents/stack";
import { canonicalJson } from "@/lib/kube/json";
import { blockersOf } from "@/lib/plan/finding";
import { writingSteps } from "@/lib/plan/plan";
import { Problem } from "@/lib/plan/problem";
import { Jobs } from "@/lib/runtime/jobs";
import { documentOfError, type App, type Caller } from "@/lib/services/app";
import { planPinned } from "@/lib/services/changes/preview";
import { submitChange } from "@/lib/services/changes/submit";
import { durationMs } from "@/lib/workflow/duration";
import { requireRole } from "@/lib/workflow/places";

/** Another replica settled a commit during this look, and it may be newer than the one that this look fetched. */
class Overtaken extends Error {}

const short = (commit: string): string => commit.slice(0, 7);

async function waitingProposals(reader: Reader, tracked: TrackedRef): Promise<ChangeRecord[]> {
  return (await openProposals(reader, tracked)).filter(canBeSuperseded);
}

/** Marks a version as dealt with, and withdraws what the tracker proposed before it. */
async function settle(
  tx: Transaction,
  tracked: TrackedRef,
  version: Version,
  outcome: string,
  by?: ChangeRecord,
): Promise<void> {
  const summary = `Superseded by commit ${short(version.commit)}, ${outcome}.`;
  await supersede(tx, await waitingProposals(tx, tracked), { by, actor: null, summary });
  await updateTracking(tx, tracked, { settled: version });
}

/** Requests a commit in the owner's name, unless there is nothing new in it to review. `before` was read before the fetch. */
export async function propose(
  owner: Caller,
  tracked: TrackedRef,
  pinned: Pin & { commit: string },
  before: TrackingState,
): Promise<void> {
  const { store } = owner;
  const { source, chart, values } = tracked;
  const contents = pinned.chart ? [pinned.chart.digest, pinned.files, values] : pinned.files;
  const version = { commit: pinned.commit, contents: store.keys.sign("submission", canonicalJson(contents)) };
  const { settled, changeId } = before;
  async function requireFirst(tx: Transaction): Promise<void> {
    if ((await readTracking(tx, tracked)).settled?.commit !== settled?.commit) throw new Overtaken();
  }
  const save = (work: (tx: Transaction) => Promise<void>): Promise<void> =>
    transaction(store, (tx) => requireFirst(tx).then(() => work(tx)));
  const passOver = (): Promise<void> => save((tx) => updateTracking(tx, tracked, { settled: version }));
  if (settled?.contents === version.contents) return passOver();
  if (await wasRejected(store, tracked, version)) {
    return save((tx) => settle(tx, tracked, version, "which was rejected earlier"));
  }

  const open = await openProposals(store, tracked);
  const intent = { type: "stack-apply", ...stackIdOf(tracked), ...(chart ? { chart, values } : { source }) } as const;
  const planned = await planPinned(owner, { ...intent, pinned }, { replaces: () => waitingProposals(store, tracked) });
  const workable = blockersOf(planned.plan.findings).length === 0;
  // The text differs and the plan does not, as after an edit to a comment.
  const last = changeId === undefined ? undefined : await findChange(store, changeId);
  if (workable && last?.digest === planned.plan.digest && ["pending", "approved", "rejected"].includes(last.status))
    return passOver();
  if (workable && writingSteps(planned.plan).length === 0) {
    return save(async (tx) => {
      // Once a change that is under way has run, this commit may well change something. The next look finds out.
      const waiting = await waitingProposals(tx, tracked);
      if (waiting.length === open.length) await settle(tx, tracked, version, "which the cluster already matches");
    });
  }
  const reason = `${source.ref} of ${source.git} is now at commit ${pinned.commit}.`;
  async function onInsert(tx: Transaction, change: ChangeRecord): Promise<void> {
    await requireFirst(tx);
    await settle(tx, tracked, version, `in change #${change.number}`, change);
    await insertProposal(tx, tracked, change.id, version);
    await updateTracking(tx, tracked, { changeId: change.id });
  }
  await submitChange(owner, { intent, reason }, undefined, { planned, onInsert });
}

async function ownerOf(app: App, tracked: TrackedRef): Promise<Caller> {
  const user = await findUser(app.store, { email: tracked.owner });
  const actor = user && (await loadActor(app.store, app.config(), user.id));
  if (!actor) throw new Problem("forbidden", `The owner, ${tracked.owner}, is disabled or has no account.`);
  requireRole(actor, "requester", tracked);
  return { ...app, actor };
}

/** Fetches a tracked ref, proposes its commit if that is new, and keeps the outcome for people to see. */
export async function lookAt(app: App, tracked: TrackedRef): Promise<void> {
  const { store } = app;
  const server = { store, config: app.config, dataDir: app.settings.dataDir };
  const before = await readTracking(store, tracked);
  const found: TrackingState = { error: undefined };
  let fromPlanning = false;
  try {
    const owner = await ownerOf(app, tracked);
    found.commit = (await fetchSource(server, tracked.source, tracked)).commit;
    if (found.commit !== before.settled?.commit) {
      const [id, ref] = [stackIdOf(tracked), found.commit];
      const pinned = tracked.chart
        ? await pinChart(server, id, { ...tracked.chart, ref })
        : await pinSource(server, id, { ...tracked.source, ref });
      fromPlanning = true;
      await propose(owner, tracked, { ...pinned, commit: ref }, before);
    }
  } catch (error) {
    if (error instanceof Overtaken) return;
    found.error = { message: documentOfError(app, error).detail, fromPlanning };
  }
  await transaction(store, (tx) => updateTracking(tx, tracked, { ...found, checkedAt: new Date().toISOString() }));
}

const looksPerCluster = 4;

/** Looks at each tracked ref on its own schedule, and at once when it is new or its entry is edited. */
export function startTracker(app: App, pollMs = 1000): { stop(): Promise<void> } {
  const looks = new Jobs(looksPerCluster, (err, stack) =>
    reportError(app.store, err, "Could not look at a tracked ref", { stack }),
  );
  const lastLooks = new Map<string, { entry: string; at: number }>();

  function startDueLooks(): void {
    // A half-written file may lack the owner's grant, and the refusal would be shown until the next look.
    if (app.isConfigSettling()) return;
    const due = app.config().tracked.flatMap((tracked) => {
      const [key, entry] = [trackingKey(tracked), JSON.stringify(tracked)];
      const last = lastLooks.get(key);
      const dueAt = last?.entry === entry ? last.at + durationMs(tracked.every) : 0;
      return dueAt <= Date.now() ? [{ tracked, key, entry, dueAt }] : [];
    });
    for (const { tracked, key, entry } of due.sort((a, b) => a.dueAt - b.dueAt)) {
      const job = { id: key, cluster: tracked.cluster };
      if (!looks.admits(job)) continue;
      looks.add(
        job,
        lookAt(app, tracked).finally(() => lastLooks.set(key, { entry, at: Date.now() })),
      );
    }
  }

  const timer = setInterval(startDueLooks, pollMs);
  return {
    async stop() {
      clearInterval(timer);
      await looks.settled();
    },
  };
}
