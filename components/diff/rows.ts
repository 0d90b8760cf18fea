import type { Line, Run } from "./line-diff";

export type Layout = "unified" | "split";

/** A changed row carries both lines of its pair, for the highlights. `side` says which one a unified row shows. */
export type LineRow = { kind: "same" | "changed"; before?: Line; after?: Line; side?: "before" | "after" };
type Row = LineRow | { kind: "fold"; run: number; lines: number };

const context = 3;
const shortestFold = 3;

function changedRows({ before, after }: Run, layout: Layout): Row[] {
  const pairs = Array.from({ length: Math.max(before.length, after.length) }, (_, i): LineRow => ({
    kind: "changed",
    before: before[i],
    after: after[i],
  }));
  if (layout === "split") return pairs;
  return (["before", "after"] as const).flatMap((side) =>
    pairs.filter((pair) => pair[side]).map((pair) => ({ ...pair, side })),
  );
}

/** What to draw. Unchanged lines far from any change are folded, unless their run is among `unfolded`. */
export function rowsOf(runs: Run[], layout: Layout, unfolded: ReadonlySet<number>): Row[] {
  return runs.flatMap((run, index): Row[] => {
    if (run.changed) return changedRows(run, layout);
    const rows = run.before.map((before, i): Row => ({ kind: "same", before, after: run.after[i] }));
    const head = index === 0 ? 0 : context;
    const tail = index === runs.length - 1 ? 0 : context;
    const lines = rows.length - head - tail;
    if (lines < shortestFold || unfolded.has(index)) return rows;
    return [...rows.slice(0, head), { kind: "fold", run: index, lines }, ...rows.slice(head + lines)];
  });
}
