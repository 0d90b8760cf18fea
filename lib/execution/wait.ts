/** Each condition that a plan can wait for is a function that looks once. `wait` keeps the journal for all of them. */
import pMap from "p-map";
import { findResource, type Cluster } from "@/lib/cluster/cluster";
import { ClusterError, hasStatus, isRefusal } from "@/lib/cluster/error";
import { readObject } from "@/lib/cluster/read";
import { textAt } from "@/lib/kube/json";
import { conditionOf, hasCondition, uidOf } from "@/lib/kube/metadata";
import { apiVersionOf, isDefinition, resourcesDefinedBy } from "@/lib/kube/resource";
import { describeTarget, parseTarget } from "@/lib/kube/target";
import type { Condition, Wait } from "@/lib/plan/phases";
import type { Step } from "@/lib/plan/plan";
import { concurrency } from "@/lib/planning/preview/planning";
import { untilEmpty } from "./evict";
import { failed, isPastReadyDeadline, waiting, type Handler, type Outcome, type Round } from "./task";
import { untilComplete } from "./wait-for-end";
import { untilHealthy, untilRolledOut } from "./wait-for-health";

type Lack = (cluster: Cluster, step: Step) => Promise<string | undefined>;

/** What is still missing of the first of the wait's objects that lacks something, as a sentence. */
async function firstLack(round: Round, { steps }: Wait, lackOf: Lack): Promise<string | undefined> {
  async function describe(step: Step): Promise<string | undefined> {
    const lack = await lackOf(round.planning.cluster, step);
    return lack && `${describeTarget(step.target)} ${lack}.`;
  }
  return (await pMap(steps.map(round.stepOf), describe, { concurrency })).find(Boolean);
}

function withinReadyDeadline(round: Round, task: Wait, lack: string | undefined): Outcome {
  if (lack === undefined) return undefined;
  const { readyDeadline } = round.engine.config().execution;
  return isPastReadyDeadline(round, task) ? failed(`After ${readyDeadline}, ${lack}`) : waiting(lack);
}

const isNotEstablished: Lack = async (cluster, { target }) => {
  const live = (await readObject(cluster, target)) ?? {};
  if (!hasCondition(live, "Established")) {
    return `is not established: ${textAt(conditionOf(live, "NamesAccepted"), "message") ?? "the cluster gives no reason"}`;
  }
  for (const resource of resourcesDefinedBy(live)) {
    if (!(await findResource(cluster, { apiVersion: apiVersionOf(resource), kind: resource.kind })))
      return "is not in discovery";
  }
  return undefined;
};

/** Until a controller has made the default ServiceAccount, the Namespace refuses Pods. */
const takesNoPods: Lack = async (cluster, { target }) => {
  const account = parseTarget({ apiVersion: "v1", kind: "ServiceAccount", namespace: target.name, name: "default" });
  const found = await readObject(cluster, account).catch((error: unknown) => isRefusal(error) || Promise.reject(error));
  return found ? undefined : "has no default ServiceAccount";
};

async function untilServed(round: Round, task: Wait): Promise<Outcome> {
  const isNotServed: Lack = (cluster, step) =>
    (isDefinition(step.target) ? isNotEstablished : takesNoPods)(cluster, step);
  return withinReadyDeadline(round, task, await firstLack(round, task, isNotServed));
}

/** Where a creation is owed, neither the deadline nor a cancel ends the wait. Only both together do. */
async function untilGone(round: Round, task: Wait): Promise<Outcome> {
  const isStillThere: Lack = async (cluster, { id, target, basis }) => {
    const uid = uidOf(await readObject(cluster, target));
    const isDeleted = uid !== undefined && [basis?.uid, round.journal.entries.get(id)?.uid].includes(uid);
    return isDeleted ? "is still being deleted. Look at its finalizers" : undefined;
  };
  const lack = await firstLack(round, task, isStillThere);
  if (!task.owed || lack === undefined) return withinReadyDeadline(round, task, lack);
  return isPastReadyDeadline(round, task) && round.journal.isCancelRequested
    ? failed(`${lack} Someone asked to stop waiting, so it will not be created again.`)
    : waiting(`${lack} It is created again as soon as it has gone.`);
}

const conditions: Record<Condition, Handler<Wait>> = {
  served: untilServed,
  gone: untilGone,
  empty: untilEmpty,
  complete: untilComplete,
  healthy: untilHealthy,
  "rolled-out": untilRolledOut,
};

/** A wait only reads, hundreds of times, so one 500 is no verdict on the change. */
export function asOutage(error: unknown): never {
  throw hasStatus(error, 500) ? new ClusterError(error.code, error.message, 503) : error;
}

/** A condition writes to the journal itself only where it has something to add. */
export async function wait(round: Round, task: Wait): Promise<Outcome> {
  const { journal } = round;
  const outcome = await conditions[task.until](round, task).catch(asOutage);
  if (!outcome && !journal.isDone(task)) await journal.end(task, { state: "in-place" });
  else if (outcome?.status === "failed") await journal.end(task, { state: "failed", message: outcome.why });
  else if (outcome?.status === "waiting" && !journal.stateOf(task)) await journal.beginWait(task);
  return outcome;
}
