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

  // Drawn without its neighbours, an object seems to have none. That is worth it only if something happens to it.
  const besideHidden = new Set<string>();
  const isStray = ({ id, effect = "create" }: GraphNode): boolean =>
    besideHidden.has(id) && !rowBeside.has(id) && !warned.has(id) && effect === "create";

  const columns = fillOrder.map((tier): Column => {
    const all = nodes.filter((node) => node.tier === tier);
    const shown = all
      .filter((node) => !isStray(node))
      .toSorted((a, b) => weightOf(b) - weightOf(a))
      .slice(0, mostPerTier)
      .sort((a, b) => rowOf(a) - rowOf(b));
    for (const [row, { id }] of shown.entries()) {
      const neighbours = edges.flatMap(({ from, to }) => (from === id ? to : to === id ? from : []));
      for (const neighbour of neighbours) if (!rowBeside.has(neighbour)) rowBeside.set(neighbour, row);
    }
    const hidden = new Set(all.filter((node) => !shown.includes(node)).map(({ id }) => id));
    for (const { from, to } of edges) {
      if (hidden.has(from)) besideHidden.add(to);
      if (hidden.has(to)) besideHidden.add(from);
    }
    return { tier, nodes: shown, hidden: hidden.size };
  });
  return tiers.flatMap((tier) =>
    columns.filter((column) => column.tier === tier && column.nodes.length + column.hidden > 0),
  );
}
