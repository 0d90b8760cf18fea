import { objectAt, textAt, type JsonObject } from "@/lib/kube/json";
import { nameOf, uidOf } from "@/lib/kube/metadata";
import { amountsOf, plus, podAmounts, type Amounts } from "@/lib/kube/pod-resources";
import { podSpecOf } from "@/lib/kube/pod-template";
import { printQuantity } from "@/lib/kube/quantity";
import { howManyFit, mayRunOn, selectsNode } from "@/lib/kube/scheduling";
import { describeTarget, targetKey } from "@/lib/kube/target";
import type { Finding } from "@/lib/plan/finding";
import { listAfter } from "./after";
import type { Check, Inquiry } from "./check";
import { demandsOf, outgrows, type Demand } from "./demands";
import { displacedPods } from "./displaced";
import { counted, listed } from "./words";
import { activePods, workloadChanges } from "./workloads";

type Room = { node: JsonObject; free: Amounts };

const withSlot = (requests: Amounts): Amounts => new Map([...requests, ["pods", 1000]]);
const asksForRoom = ({ count, requests }: Demand): boolean => count > 0 && [...requests.values()].some(Boolean);

/** What is free on each node once the Pods that the plan removes or replaces are gone. */
async function roomsOf(inquiry: Inquiry, nodes: JsonObject[]): Promise<Room[]> {
  const rooms = new Map(
    nodes.map((node) => [nameOf(node), { node, free: amountsOf(objectAt(node, "status", "allocatable")) }]),
  );
  const displaced = new Set((await displacedPods(inquiry)).flatMap(({ pods }) => pods.map(uidOf)));
  const changes = await workloadChanges(inquiry);
  const leaving = new Map(changes.map((one) => [targetKey(one.target), outgrows(one) ? Infinity : one.from - one.to]));
  for (const { owner, pod } of await activePods(inquiry, undefined)) {
    const room = rooms.get(textAt(pod, "spec", "nodeName") ?? "");
    if (!room || displaced.has(uidOf(pod))) continue;
    const left = leaving.get(targetKey(owner)) ?? 0;
    if (left > 0) leaving.set(targetKey(owner), left - 1);
    else room.free = plus(room.free, withSlot(podAmounts(podSpecOf(pod), "requests")), -1);
  }
  return [...rooms.values()];
}

/** Takes room for the Pods, and tells how many got none. */
function place({ target, spec, requests, count }: Demand, rooms: Room[]): { wanted: number; left: number } {
  const eligible = rooms.filter(({ node }) => mayRunOn(spec, node));
  const onEachNode = target.kind === "DaemonSet";
  const wanted = onEachNode ? eligible.length : count;
  let left = wanted;
  for (const room of eligible) {
    const placed = Math.min(onEachNode ? 1 : left, howManyFit(withSlot(requests), room.free));
    // A CronJob's Pods come later, and briefly.
    if (target.kind !== "CronJob") room.free = plus(room.free, withSlot(requests), -placed);
    left -= placed;
  }
  return { wanted, left };
}

// It names no node and no other Pod, so that someone with a grant on one namespace may read it.
function noCapacity({ target }: Demand, what: string, advice: string): Finding {
  const message = `${what}, so they will stay Pending. ${advice} This is an estimate, which knows nothing of node autoscaling or preemption.`;
  return { code: "no-capacity", severity: "warning", target, message };
}

function noNode(demand: Demand, nodes: JsonObject[]): Finding {
  const what = `New Pods of ${describeTarget(demand.target)} can run on no node`;
  return nodes.some((node) => selectsNode(demand.spec, node))
    ? noCapacity(
        demand,
        `${what}: each one that they select is cordoned or tainted`,
        "Free a node, or add a toleration.",
      )
    : noCapacity(
        demand,
        `${what}: none matches their node selector and affinity`,
        "Correct those, or add such a node.",
      );
}

function noRoom(demand: Demand, rooms: Room[]): Finding[] {
  const { wanted, left } = place(demand, rooms);
  if (left === 0) return [];
  const requests = listed([...demand.requests].map(([name, amount]) => `${printQuantity(name, amount)} ${name}`));
  const what = `No node has room for ${left} of ${counted(wanted, "new Pod")} of ${describeTarget(demand.target)}, at ${requests} each`;
  return [noCapacity(demand, what, "Ask for less, or add nodes first.")];
}

const size = ({ requests }: Demand, resource: string): number => requests.get(resource) ?? 0;

export const capacityCheck: Check = {
  question: "whether the Pods fit on a node",
  async run(inquiry) {
    const demands = await demandsOf(inquiry);
    if (demands.length === 0) return [];
    const nodes = await listAfter(inquiry, "", "Node", undefined);
    const placeable = new Set(demands.filter(({ spec }) => nodes.some((node) => mayRunOn(spec, node))));
    // A DaemonSet makes no Pod for a node that it does not match.
    const stranded = demands.filter((demand) => !placeable.has(demand) && demand.target.kind !== "DaemonSet");
    const largestFirst = [...placeable]
      .filter(asksForRoom)
      .sort((a, b) => size(b, "cpu") - size(a, "cpu") || size(b, "memory") - size(a, "memory"));
    const rooms = largestFirst.length > 0 ? await roomsOf(inquiry, nodes) : [];
    return [...stranded.map((one) => noNode(one, nodes)), ...largestFirst.flatMap((one) => noRoom(one, rooms))];
  },
};
