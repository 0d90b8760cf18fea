import { objectAt, textAt, type JsonObject } from "@/lib/kube/json";
import { nameOf, uidOf } from "@/lib/kube/metadata";
import { amountsOf, plus, podAmounts, type Amounts } from "@/lib/kube/pod-resources";
import { podSpecOf } from "@/lib/kube/pod-template";
import { isActivePod } from "@/lib/kube/workload";
import { oncePerPlan, type Inquiry } from "./check";
import { outgrows } from "./demands";
import { displacedPods, podsOfWorkload } from "./displaced";
import { gather } from "./gather";
import { podsOnNode } from "./node-pods";
import { workloadChanges } from "./workloads";

/** `free` is unknown until it is measured. Most Pods fit on the first node tried, so most nodes never are. */
export type Room = { node: JsonObject; free?: Amounts; measure(): Promise<Amounts> };

export const withSlot = (requests: Amounts): Amounts => new Map([...requests, ["pods", 1000]]);

/** The uids of the Pods that the plan removes or replaces. */
const leavingPods = oncePerPlan(async (inquiry: Inquiry) => {
  const displaced = new Set((await displacedPods(inquiry)).flatMap(({ pods }) => pods.map(uidOf)));
  const dropped = await gather(await workloadChanges(inquiry), async (change) => {
    const count = outgrows(change) ? Infinity : change.from - change.to;
    if (count <= 0) return [];
    const placed = (await podsOfWorkload(inquiry, change.target)).filter((pod) => textAt(pod, "spec", "nodeName"));
    return placed
      .map(uidOf)
      .filter((uid) => !displaced.has(uid))
      .slice(0, count);
  });
  return new Set([...displaced, ...dropped]);
});

async function freeOn(inquiry: Inquiry, node: JsonObject): Promise<Amounts> {
  const [pods, leaving] = await Promise.all([podsOnNode(inquiry, nameOf(node)), leavingPods(inquiry)]);
  return pods
    .filter((pod) => isActivePod(pod) && !leaving.has(uidOf(pod)))
    .reduce(
      (free, pod) => plus(free, withSlot(podAmounts(podSpecOf(pod), "requests")), -1),
      amountsOf(objectAt(node, "status", "allocatable")),
    );
}

/** What is free on each node once the Pods that the plan removes or replaces are gone. */
export function roomsOf(inquiry: Inquiry, nodes: JsonObject[]): Room[] {
  return nodes.map((node) => ({ node, measure: () => freeOn(inquiry, node) }));
}
