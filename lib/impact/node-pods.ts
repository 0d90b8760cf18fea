import { textAt, type JsonObject } from "@/lib/kube/json";
import { oncePerPlan, type Inquiry } from "./check";
import { groupBy } from "./gather";

const mostSingleReads = 3;

const nodesRead = oncePerPlan((_inquiry: Inquiry) => new Set<string>());

const podsByNode = oncePerPlan(async ({ reads }: Inquiry) =>
  groupBy(await reads.list("", "Pod", undefined), (pod) => textAt(pod, "spec", "nodeName") ?? ""),
);

/** Some API servers read every Pod from etcd to find those of one node. So after a few nodes, all are listed at once. */
export async function podsOnNode(inquiry: Inquiry, node: string): Promise<JsonObject[]> {
  const read = nodesRead(inquiry);
  if (read.size < mostSingleReads) read.add(node);
  if (read.has(node)) return inquiry.reads.list("", "Pod", undefined, `spec.nodeName=${node}`);
  return (await podsByNode(inquiry)).get(node) ?? [];
}
