import type { ReactNode } from "react";
import type { Line } from "./line-diff";
import { ElidedText, hangingIndent } from "./line-text";
import { RuleTags } from "./rule-tags";

const leadingKey = /^[ -]{0,200}[\w./-]{1,300}:(?= |$)/;

/** A line of YAML that is read for itself, and not against another. */
export function YamlLine({ line: { number, text }, rules }: { line: Line; rules?: string[] }): ReactNode {
  const key = leadingKey.exec(text)?.[0] ?? "";
  return (
    <div className="flex gap-3 pr-2 font-mono text-xs/5">
      <span aria-hidden className="w-8 sm:w-12 shrink-0 text-right text-muted select-none">
        {number}
      </span>
      <span className="min-w-0 prose-text *:indent-0 max-sm:break-all" style={hangingIndent(text)}>
        <span className="text-accent">{key}</span>
        <ElidedText text={text.slice(key.length)} />
        <RuleTags rules={rules} className="ml-2" />
      </span>
    </div>
  );
}

export function numberedLines(text: string): Line[] {
  return text
    .replace(/\r?\n$/, "")
    .split(/\r?\n/)
    .map((line, index) => ({ number: index + 1, text: line }));
}
