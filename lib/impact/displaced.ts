import { dig, numberAt, objectAt, type JsonObject } from "@/lib/kube/json";
import { labelsOf } from "@/lib/kube/metadata";
import { selectorMatches } from "@/lib/kube/selectors";
import { targetKey, type Target } from "@/lib/kube/target";
import { isActivePod, workloadOfPod } from "@/lib/kube/workload";
import { getAfter, listAfter } from "./after";
import { oncePerPlan, type Inquiry } from "./check";
import { gather, groupBy } from "./gather";
import { podsRemovedBy } from "./removed-pods";
import { runsPods, startsPods, workloadChanges } from "./workloads";
import { activePods, type Workload } from "./workloads-after";

/**
 * The Pods of one workload that a plan evicts or deletes. Findings are about `target`, their workload, because Pods
 * come and go while a change waits. A Pod with no controller is its own.
 */
export type Displaced = { target: Target; pods: JsonObject[]; evicted: boolean };

export const displacedPods = oncePerPlan((inquiry: Inquiry): Promise<Displaced[]> => {
  const steps = inquiry.steps.filter((step) => !inquiry.blocked.has(step.id));
  const owned = gather(steps, async (step) =>
    // A Pod that has finished is missed by nobody.
    (await podsRemovedBy(inquiry, step))
      .filter(isActivePod)
      .map((pod) => ({ owner: workloadOfPod(pod), pod, effect: step.effect })),
  );
  return owned.then((all) =>
    [...groupBy(all, ({ owner }) => targetKey(owner)).values()].flatMap((group) => {
      const [first] = group;
      return first ? { target: first.owner, pods: group.map(({ pod }) => pod), evicted: first.effect === "evict" } : [];
    }),
  );
});

export const budgets = ["policy", "PodDisruptionBudget"] as const;

export function budgetSelects(budget: JsonObject, labels: JsonObject): boolean {
  // An empty selector takes every Pod, and a missing one takes none.
  return !!dig(budget, "spec", "selector") && selectorMatches(objectAt(budget, "spec", "selector"), labels);
}

/** Whether a budget spreads these evictions out, so that some Pod always serves. */
export async function isPaced(inquiry: Inquiry, { target, pods, evicted }: Displaced): Promise<boolean> {
  if (!evicted) return false;
  return (await listAfter(inquiry, ...budgets, target.namespace)).some(
    (budget) => budgetSelects(budget, labelsOf(pods[0])) && numberAt(budget, "status", "desiredHealthy") !== 0,
  );
}

export async function podsOfWorkload(inquiry: Inquiry, target: Target): Promise<JsonObject[]> {
  const pods = await activePods(inquiry, target.namespace);
  return pods.filter(({ owner }) => targetKey(owner) === targetKey(target)).map(({ pod }) => pod);
}

/** A workload that will create Pods because of the plan. `earlier` is what its running Pods were made from. */
export type Start = Workload & { earlier?: JsonObject };

export const podStarts = oncePerPlan(async (inquiry: Inquiry): Promise<Start[]> => {
  const planned = (await workloadChanges(inquiry))
    .filter(startsPods)
    .flatMap(({ target, before, after }) => (after ? { target, object: after, earlier: before } : []));
  const replacing = await gather(await displacedPods(inquiry), async ({ target }) => {
    const object = runsPods(target) ? await getAfter(inquiry, target) : undefined;
    return object ? [{ target, object, earlier: object }] : [];
  });
  return [...new Map([...replacing, ...planned].map((start) => [targetKey(start.target), start])).values()];
});
