import { jsonEqual, type JsonObject } from "@/lib/kube/json";
import { podAmounts, type Amounts } from "@/lib/kube/pod-resources";
import { podSpecOf } from "@/lib/kube/pod-template";
import { usesDefaultScheduler } from "@/lib/kube/scheduling";
import type { Target } from "@/lib/kube/target";
import { paceOf } from "@/lib/kube/workload";
import { listAfter } from "./after";
import type { Inquiry } from "./check";
import { displacedPods } from "./displaced";
import { gather } from "./gather";
import { startsPods, workloadChanges, type WorkloadChange } from "./workloads";

/**
 * Pods that need a node. `count` of them need room that their workload does not have now. With `stopsFirst`, Pods that
 * run today are gone before these have found it.
 */
export type Demand = { target: Target; spec: JsonObject; requests: Amounts; count: number; stopsFirst: boolean };

/** Whether the new Pods may not fit where the old ones are: they ask for more, or for other nodes. */
export function outgrows({ before, after }: WorkloadChange): boolean {
  const [was, now] = [before && podSpecOf(before), after && podSpecOf(after)];
  const earlier = podAmounts(was, "requests");
  return (
    [...podAmounts(now, "requests")].some(([resource, amount]) => amount > (earlier.get(resource) ?? 0)) ||
    ["nodeSelector", "affinity", "tolerations"].some((key) => !jsonEqual(was?.[key], now?.[key]))
  );
}

async function plannedDemand(inquiry: Inquiry, change: WorkloadChange): Promise<Demand[]> {
  const { target, after, from, to } = change;
  const spec = after && podSpecOf(after);
  if (!spec || !startsPods(change) || !usesDefaultScheduler(spec)) return [];
  const requests = podAmounts(spec, "requests", await listAfter(inquiry, "", "LimitRange", target.namespace));
  const stopsFirst = from > 0 && outgrows(change) && (paceOf(after)?.unavailable ?? 0) > 0;
  return [{ target, spec, requests, count: outgrows(change) ? to : Math.max(0, to - from), stopsFirst }];
}

export async function demandsOf(inquiry: Inquiry): Promise<Demand[]> {
  const displaced = (await displacedPods(inquiry)).flatMap(({ target, pods }) => {
    const spec = { ...podSpecOf(pods[0] ?? {}), nodeName: undefined };
    // A bare Pod does not come back, and a DaemonSet's comes back to the room that it left.
    if (target.kind === "Pod" || target.kind === "DaemonSet" || !usesDefaultScheduler(spec)) return [];
    return { target, spec, requests: podAmounts(spec, "requests"), count: pods.length, stopsFirst: true };
  });
  return [...displaced, ...(await gather(await workloadChanges(inquiry), (change) => plannedDemand(inquiry, change)))];
}
