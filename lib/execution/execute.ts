/**
 * One pass over a claimed change, from wherever its journal stands:
 *
 * 1. Finish what was begun: settle the requests that are in doubt, and run the tasks that are owed.
 * 2. Ask again, with today's grants and policy, whether the plan may be written.
 * 3. Unless the run has begun, plan again, and compare with what was reviewed. A chart that reads secrets is first
 *    rendered with them, in a pass of its own.
 * 4. Follow the phases.
 *
 * A pass throws if the cluster is down or the configuration has not settled, and can then be made again.
 */
import pMap from "p-map";
import { loadActors } from "@/lib/auth/actor";
import { boundTo, whyNotSame } from "@/lib/cluster/identity";
import { readCheckedIntent, saveDerived } from "@/lib/db/documents";
import type { PinnedIntent } from "@/lib/intents/intent";
import { differencesByStep } from "@/lib/plan/compare";
import { tasksOf } from "@/lib/plan/phases";
import type { Plan } from "@/lib/plan/plan";
import { derive, notAsReviewed } from "@/lib/planning/charts/derive";
import { planIntent, planningUnasked, startPlanning } from "@/lib/planning/plan-intent";
import { concurrency, type Occasion } from "@/lib/planning/preview/planning";
import { collectYielding } from "@/lib/runtime/event-loop";
import { planPastPolicy } from "@/lib/workflow/break-glass";
import { lastRequest } from "@/lib/workflow/change";
import { describeFreeze } from "@/lib/workflow/freezes";
import type { Actor } from "@/lib/workflow/grants";
import { partiesOf, withOutlook } from "@/lib/workflow/outlook";
import { placesOf } from "@/lib/workflow/places";
import { assessPlan } from "./as-of-today";
import { reactsToFailure, runOwed, runPhases } from "./run-phases";
import { cancelled, failed, type Ending, type Pass } from "./task";
import { settle } from "./write";

/** A half-written file may lack the very grant that a run rests on, and a run that is refused has failed for good. */
export class ConfigSettling extends Error {}

type Claimed = Omit<Pass, "planning">;

const occasionOf = ({ change, reviewed }: Claimed): Occasion => ({ purpose: "verify", changeId: change.id, reviewed });

/** It takes nobody's permission: it reads and writes only targets that were authorised when their lane began. */
export async function finishBegun(claimed: Claimed): Promise<Ending | undefined> {
  const { engine, change, reviewed, journal } = claimed;
  if (journal.entries.size === 0) return undefined;
  const cluster = boundTo({ ...engine.clusters.get(change.cluster), changeId: change.id }, reviewed.clusterIdentity);
  const pass = { ...claimed, planning: planningUnasked(engine, cluster, occasionOf(claimed)) };
  const writes = reviewed.phases.flatMap(tasksOf).filter((task) => task.kind !== "wait");
  const unsettled = await pMap(writes, (task) => settle(pass, task).catch((error: unknown) => ({ error })), {
    concurrency,
  });
  for (const each of unsettled) if (each && "error" in each) throw each.error;
  return (await runOwed(pass)) ?? (journal.failure && !reactsToFailure(pass) ? failed(journal.failure) : undefined);
}

type Authority = {
  requester: Actor;
  /** Why the policy lets no run begin to write now. One that has begun goes on. */
  whyNotBegin?: string;
  /** The reviewed plan under today's policy. A fresh plan differs from it only by what the cluster has done. */
  expected: Plan;
};

/** It goes by the sealed documents, not by the columns beside them. */
async function checkAuthority(
  { engine, change, reviewed }: Claimed,
  intent: PinnedIntent,
): Promise<Authority | { why: string }> {
  const sealed = {
    ...change,
    cluster: intent.cluster,
    type: intent.type,
    places: placesOf(intent, reviewed),
    authors: intent.pinned?.authors ?? [],
  };
  const config = engine.config();
  const { policy } = config;
  const people = await loadActors(engine.store, config, partiesOf(sealed));
  const { verdict } = await assessPlan(policy, sealed, reviewed);
  const { obstacle, freeze } = withOutlook(sealed, { policy, people, verdict, now: new Date() }).outlook;
  const { by } = lastRequest(change);
  const requester = people.get(by.id);
  if (!requester) return { why: `${by.name}, who requested it, is disabled.` };
  if (obstacle && obstacle.cause !== "policy") return { why: obstacle.message };
  const whyNotBegin = obstacle?.message ?? (freeze && describeFreeze(freeze));
  return { requester, whyNotBegin, expected: { ...reviewed, findings: verdict.findings } };
}

/** Steps 2 to 4. With no ending, the run goes on in another pass. */
export async function execute(claimed: Claimed): Promise<Ending | undefined> {
  const { engine, change, reviewed, journal } = claimed;
  const intent = await readCheckedIntent(engine.store, change);
  const authority = await checkAuthority(claimed, intent);
  if (engine.isConfigSettling()) throw new ConfigSettling("An edit of the configuration has not settled.");
  if ("why" in authority) return failed(journal.failure ?? authority.why);

  const { requester, whyNotBegin, expected } = authority;
  const pass = { ...claimed, planning: await startPlanning(engine, requester, intent, occasionOf(claimed)) };
  // After our own first write a whole new plan would differ by that very write, so the rest is verified step by step.
  if (journal.hasBegun) return runPhases(pass, []);

  if (change.cancelRequested) return cancelled;
  if (change.expiresAt <= new Date()) return failed("The approval expired before the change could run.");
  if (whyNotBegin) return failed(whyNotBegin);
  const elsewhere = await whyNotSame(pass.planning.cluster, reviewed.clusterIdentity);
  if (elsewhere) return { status: "stale", differences: [elsewhere] };
  const { id, chart } = reviewed.stack ?? {};
  if (id && chart?.derivation) {
    const values = await derive(pass.planning, id, chart, chart.derivation);
    if (!values) return { status: "stale", differences: [notAsReviewed] };
    await journal.keep((tx) => saveDerived(tx, change, values));
    return undefined;
  }
  const planned = await planIntent(engine, requester, intent, occasionOf(claimed));
  const fresh = change.terms.glassBrokenBy ? planPastPolicy(planned) : planned;
  // A slow request of ours may have landed while the plan was made.
  const late = await finishBegun(claimed);
  if (late || journal.hasBegun) return late;
  const differences = (await collectYielding(differencesByStep(expected, fresh))).flat();
  return differences.length > 0 ? { status: "stale", differences, plan: fresh } : runPhases(pass, fresh.steps);
}
