import pMap from "p-map";
import { resourceOf, type Cluster } from "@/lib/cluster/cluster";
import { boundTo } from "@/lib/cluster/identity";
import { listObjects, readObject } from "@/lib/cluster/read";
import { readCheckedPlan } from "@/lib/db/documents";
import { readWrittenUids } from "@/lib/db/journal";
import { podsOf, warningEventsOf } from "@/lib/execution/step-health";
import { ailingPod, unreadyPods } from "@/lib/kube/ailing-pods";
import { placedContainers } from "@/lib/kube/containers";
import { timeOfEvent } from "@/lib/kube/events";
import { numberAt, objectAt, textAt, type JsonObject } from "@/lib/kube/json";
import { controllerOf, nameOf, uidOf } from "@/lib/kube/metadata";
import { targetOf } from "@/lib/kube/resource";
import { healthOf } from "@/lib/health/object";
import { selectorQuery } from "@/lib/kube/selectors";
import { isKind, targetKey, targetOfObject, type Target } from "@/lib/kube/target";
import { isRemoval, subresourceOf, writingSteps, type Step } from "@/lib/plan/plan";
import type { Caller } from "@/lib/services/app";
import type { Ailing, Cause, WarningEvent } from "@/lib/wire/cause";
import { parseInput } from "@/lib/wire/problem";
import { hasRole } from "@/lib/workflow/grants";
import { changeInput, loadVisibleChange } from "./access";

const most = { workloads: 5, pods: 3, events: 5 };

type Unfinished = { target: Target; live: JsonObject; detail: string };

async function workloadOf(cluster: Cluster, step: Step, writtenUid: string | undefined): Promise<Target[]> {
  const { target, effect, operation, before, after } = step;
  if (operation.verb === "create") {
    // Its name was made at execution.
    const all = await listObjects(cluster, await resourceOf(cluster, target), target.namespace);
    return all.filter((object) => uidOf(object) === writtenUid).map(targetOfObject);
  }
  if (!isRemoval(effect)) return subresourceOf(operation) || placedContainers(after ?? {}).length > 0 ? [target] : [];
  const owner = isKind(target, "", "Pod") ? controllerOf(before) : undefined;
  return owner ? [targetOf(await resourceOf(cluster, owner), target.namespace, owner.name)] : [];
}

async function unfinished(cluster: Cluster, target: Target): Promise<Unfinished[]> {
  const live = await readObject(cluster, target);
  if (!live) return [];
  const { health, detail = "" } = healthOf(live);
  return health === "progressing" || health === "degraded" ? [{ target, live, detail }] : [];
}

/** A Deployment's Pods are made by its ReplicaSets, so a refusal to create one is an event of theirs. */
async function shortReplicaSets(cluster: Cluster, { target, live }: Unfinished): Promise<JsonObject[]> {
  if (!isKind(target, "apps", "Deployment")) return [];
  const resource = await resourceOf(cluster, { apiVersion: "apps/v1", kind: "ReplicaSet" });
  const labelSelector = selectorQuery(objectAt(live, "spec", "selector"));
  return (await listObjects(cluster, resource, target.namespace, { labelSelector })).filter(
    (set) =>
      controllerOf(set)?.uid === uidOf(live) &&
      (numberAt(set, "status", "replicas") ?? 0) < (numberAt(set, "spec", "replicas") ?? 0),
  );
}

async function warningsOf(cluster: Cluster, target: Target, object: JsonObject): Promise<WarningEvent[]> {
  return (await warningEventsOf(cluster, target, object)).map((event) => ({
    about: `${textAt(object, "kind")} ${nameOf(object)}`,
    reason: textAt(event, "reason") ?? "",
    message: textAt(event, "message") ?? "",
    at: timeOfEvent(event),
  }));
}

async function examine(cluster: Cluster, workload: Unfinished): Promise<Ailing> {
  const { target, live, detail } = workload;
  const unready = unreadyPods(await podsOf(cluster, target, live));
  const pods = unready.slice(0, most.pods);
  const involved = new Set([live, ...(await shortReplicaSets(cluster, workload)), ...pods]);
  const events = (await pMap(involved, (object) => warningsOf(cluster, target, object), { concurrency: 4 })).flat();
  return {
    ...{ target, detail, unreadyPods: unready.length },
    pods: pods.map((pod) => ailingPod(pod, live)),
    events: events.sort((a, b) => b.at.localeCompare(a.at)).slice(0, most.events),
  };
}

/** What holds up the workloads that a change wrote to, as they are now. */
export async function findCause({ store, actor, clusters }: Caller, input: unknown): Promise<Cause> {
  const change = await loadVisibleChange(store, actor, parseInput(changeInput, input).id);
  if (change.status !== "succeeded") return { items: [], total: 0 };
  const plan = await readCheckedPlan(store, change);
  const cluster = boundTo(clusters.get(change.cluster), plan.clusterIdentity);
  const steps = writingSteps(plan);
  const uids = await readWrittenUids(store, change);
  const targets = (await pMap(steps, (step) => workloadOf(cluster, step, uids.get(step.id)), { concurrency: 8 }))
    .flat()
    // A Pod's controller may be outside any namespace.
    .filter(({ namespace }) => hasRole(actor, "viewer", { cluster: change.cluster, namespace }));
  const distinct = new Map(targets.map((target) => [targetKey(target), target])).values();
  const found = (await pMap(distinct, (target) => unfinished(cluster, target), { concurrency: 8 })).flat();
  return { items: await pMap(found.slice(0, most.workloads), (each) => examine(cluster, each)), total: found.length };
}
