import { useState, type CSSProperties, type ReactNode } from "react";
import { count } from "@/components/ui/count";
import { segmentsOf } from "./highlights";

const longestShown = 1200;
const keptAtEachEnd = 200;
const revealedAtOnce = 20_000;

// These are invisible, or reorder the text around them, so a value could read as something that it is not.
const invisible = /(?![\t\n])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

function withInvisibleShown(text: string): string {
  return text.replace(invisible, (found) => `‹U+${found.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}›`);
}

/** What wraps goes on further in than its line starts, or it would read as a key of its own. */
export function hangingIndent(line: string): CSSProperties {
  const depth = (/^ {0,8}/.exec(line)?.[0].length ?? 0) + 2;
  return { paddingLeft: `${depth}ch`, textIndent: `-${depth}ch` };
}

/** Text whose middle is left out until asked for, since one line may be a megabyte long. */
export function ElidedText({ text }: { text: string }): ReactNode {
  const [head, setHead] = useState(keptAtEachEnd);
  const hidden = text.length - head - keptAtEachEnd;
  if (text.length <= longestShown || hidden <= 0) return withInvisibleShown(text);
  return (
    <>
      {withInvisibleShown(text.slice(0, head))}
      <button
        type="button"
        onClick={() => setHead(head + revealedAtOnce)}
        className="mx-1 rounded border bg-canvas px-1.5 font-sans text-accent hover:bg-hover"
      >
        {count(hidden, "more character")}
      </button>
      {withInvisibleShown(text.slice(-keptAtEachEnd))}
    </>
  );
}

type Props = { before: string | undefined; after: string | undefined; side: "before" | "after" };

export function HighlightedText({ before, after, side }: Props): ReactNode {
  const tint = side === "before" ? "bg-bad-mark" : "bg-good-mark";
  return segmentsOf(before, after, side).map(({ text, marked }, index) =>
    marked ? (
      <mark key={index} className={`rounded-xs text-ink ${tint}`}>
        <ElidedText text={text} />
      </mark>
    ) : (
      <ElidedText key={index} text={text} />
    ),
  );
}
