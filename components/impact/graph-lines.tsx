import type { ReactNode } from "react";
import type { GraphEdge } from "@/lib/plan/graph";
import type { Column } from "./layout";

type Props = { from: Column; to: Column; edges: GraphEdge[] };

/** The boxes of a tier share its length equally, so a line's ends follow from their order and nothing is measured. */
function centreOf({ nodes }: Column, id: string): number | undefined {
  const index = nodes.findIndex((node) => node.id === id);
  return index < 0 ? undefined : (100 * (index + 0.5)) / nodes.length;
}

export function GraphLines({ from, to, edges }: Props): ReactNode {
  const lines = edges.flatMap((edge) => {
    const [start, end] = [centreOf(from, edge.from), centreOf(to, edge.to)];
    return start === undefined || end === undefined ? [] : { start, end, lost: edge.lost };
  });
  const drawing = (className: string, path: (start: number, end: number) => string): ReactNode => (
    <svg
      viewBox="0 0 100 100"
      preserveAspectRatio="none"
      className={`absolute size-full overflow-visible ${className}`}
    >
      {lines.map(({ start, end, lost }) => (
        <path
          key={`${start} ${end}`}
          d={path(start, end)}
          vectorEffect="non-scaling-stroke"
          strokeDasharray={lost ? "4 3" : undefined}
          className={`fill-none ${lost ? "stroke-bad stroke-2" : "stroke-muted"}`}
        />
      ))}
    </svg>
  );
  return (
    <div aria-hidden className="relative shrink-0 basis-6 md:basis-12">
      {drawing("md:hidden", (start, end) => `M${start} 0C${start} 50 ${end} 50 ${end} 100`)}
      {drawing("max-md:hidden", (start, end) => `M0 ${start}C50 ${start} 50 ${end} 100 ${end}`)}
    </div>
  );
}
