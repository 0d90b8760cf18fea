import type { ReactNode } from "react";
import { ElidedText, hangingIndent, HighlightedText } from "./line-text";
import type { Layout, LineRow } from "./rows";
import type { RuleLines } from "./rule-lines";
import { RuleTags } from "./rule-tags";

export type RulesBySide = Record<"before" | "after", RuleLines>;

const sides = {
  before: { sign: "−", word: "Removed:", tint: "bg-bad-soft", signColour: "text-bad" },
  after: { sign: "+", word: "Added:", tint: "bg-good-soft", signColour: "text-good" },
};

export function DiffLine({ row, layout, rules }: { row: LineRow; layout: Layout; rules?: RulesBySide }): ReactNode {
  if (layout === "split") {
    return (
      <div className="grid grid-cols-2 divide-x">
        <Side row={row} side="before" rules={rules} numbers={[row.before?.number]} />
        <Side row={row} side="after" rules={rules} numbers={[row.after?.number]} />
      </div>
    );
  }
  const numbers = [
    row.side === "after" ? undefined : row.before?.number,
    row.side === "before" ? undefined : row.after?.number,
  ];
  return <Side row={row} side={row.side ?? "after"} rules={rules} numbers={numbers} />;
}

type SideProps = { row: LineRow; side: "before" | "after"; numbers: (number | undefined)[]; rules?: RulesBySide };

function Side({ row, side, numbers, rules }: SideProps): ReactNode {
  const line = row[side];
  if (!line) return <div className="bg-sunken" />;
  const look = row.kind === "changed" ? sides[side] : undefined;
  return (
    <div className={`flex min-w-0 ${look?.tint ?? ""}`}>
      {numbers.map((number, column) => (
        <span
          key={column}
          aria-hidden
          className={`w-(--gutter) shrink-0 pr-1 text-right text-muted select-none ${column < numbers.length - 1 ? "max-sm:hidden" : ""}`}
        >
          {number}
        </span>
      ))}
      <span aria-hidden className={`w-5 shrink-0 text-center select-none ${look?.signColour ?? ""}`}>
        {look?.sign}
      </span>
      {look && <span className="sr-only select-none">{look.word}</span>}
      <span className="min-w-0 flex-1 pr-2 prose-text *:indent-0 max-sm:break-all" style={hangingIndent(line.text)}>
        {look ? (
          <HighlightedText before={row.before?.text} after={row.after?.text} side={side} />
        ) : (
          <ElidedText text={line.text} />
        )}
        {look && <RuleTags rules={rules?.[side].get(line.number)} className="ml-2" />}
      </span>
    </div>
  );
}
