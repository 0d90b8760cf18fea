import { UnfoldVertical } from "lucide-react";
import { useMemo, useState, type CSSProperties, type ReactNode } from "react";
import { count } from "@/components/ui/count";
import { LongList } from "@/components/ui/long-list";
import { DiffLine, type RulesBySide } from "./diff-line";
import { diffByLine, type Run } from "./line-diff";
import { rowsOf, type Layout } from "./rows";

type Props = {
  label: string;
  before: string | undefined;
  after: string | undefined;
  layout: Layout;
  rules?: RulesBySide;
};

function gutterFor(runs: Run[]): CSSProperties & { "--gutter": string } {
  const lines = runs.reduce((sum, run) => sum + Math.max(run.before.length, run.after.length), 0);
  return { "--gutter": `${Math.max(String(lines).length, 2) + 2}ch` };
}

export function TextDiff({ label, before, after, layout, rules }: Props): ReactNode {
  const { runs, coarse } = useMemo(() => diffByLine(before, after), [before, after]);
  const [unfolded, setUnfolded] = useState<ReadonlySet<number>>(new Set());
  const rows = useMemo(() => rowsOf(runs, layout, unfolded), [runs, layout, unfolded]);

  return (
    <div className="relative font-mono text-xs/5" style={gutterFor(runs)}>
      {coarse && (
        <p className="border-b bg-sunken px-3 py-1.5 font-sans text-muted">
          These texts differ too much to match line by line. Everything between the first and the last difference is
          shown as replaced.
        </p>
      )}
      <LongList label={label} items={rows} rowHeight={20}>
        {(row) =>
          row.kind === "fold" ? (
            <button
              type="button"
              onClick={() => setUnfolded(new Set(unfolded).add(row.run))}
              className="flex h-7 pointer-coarse:h-10 w-full items-center gap-2 bg-sunken px-3 font-sans text-muted -outline-offset-2 hover:bg-accent-soft hover:text-accent"
            >
              <UnfoldVertical className="size-3.5" />
              Show {count(row.lines, "unchanged line")}
            </button>
          ) : (
            <DiffLine row={row} layout={layout} rules={rules} />
          )
        }
      </LongList>
    </div>
  );
}
