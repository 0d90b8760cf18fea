import { tiers, type Graph, type GraphNode, type Tier } from "@/lib/plan/graph";

export type Column = { tier: Tier; nodes: GraphNode[]; hidden: number };

const mostPerTier = 5;
// Outwards from the workloads, so that each tier can follow the one that it is joined to.
const fillOrder: Tier[] = ["workload", "service", "ingress", "configuration"];

/** The few objects of each tier that matter most, in an order that keeps lines from crossing. */
export function columnsOf({ nodes, edges }: Graph, warned: Set<string>): Column[] {
  const rowBeside = new Map<string, number>();
  const rowOf = ({ id }: GraphNode): number => rowBeside.get(id) ?? mostPerTier;
  const weightOf = (node: GraphNode): number =>
    (warned.has(node.id) ? 4 : 0) + (rowBeside.has(node.id) ? 2 : 0) + (node.effect ? 1 : 0);

  const columns = fillOrder.map((tier): Column => {
    const all = nodes.filter((node) => node.tier === tier);
    const shown = all
      .toSorted((a, b) => weightOf(b) - weightOf(a))
      .slice(0, mostPerTier)
      .sort((a, b) => rowOf(a) - rowOf(b));
    for (const [row, { id }] of shown.entries()) {
      const neighbours = edges.flatMap(({ from, to }) => (from === id ? to : to === id ? from : []));
      for (const neighbour of neighbours) if (!rowBeside.has(neighbour)) rowBeside.set(neighbour, row);
    }
    return { tier, nodes: shown, hidden: all.length - shown.length };
  });
  return tiers.flatMap((tier) => columns.filter((column) => column.tier === tier && column.nodes.length > 0));
}
