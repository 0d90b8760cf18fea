import type { Fault } from "./syntax";

// Each of these is ordinary inside quotes or a block, as `{{ }}` is in an alert, so it counts only where reading failed.
const hints: [sign: RegExp, message: string][] = [
  [
    /\{\{/,
    'This looks like a template with "{{ }}". Render it first, with "helm template" for a chart, and bring the output.',
  ],
  [/^```/m, "This line is a Markdown code fence. Remove it, and the one that matches it."],
  [/(?:^|[,{[])[ \t]*\/[/*]/m, 'JSON has no comments, and those of YAML start with "#". Remove this one.'],
  [/(?:^|:) *\u00a0/m, "This line has a non-breaking space, as text copied from a page can. Use an ordinary one."],
];

const reach = 500;

/** The likely cause of a fault, from its line and the `linesBefore` it. */
export function hintFor(source: string, { at }: Fault, linesBefore: number): Fault | undefined {
  const before = source
    .slice(Math.max(at - reach, 0), at)
    .split("\n")
    .slice(-1 - linesBefore)
    .join("\n");
  const near = before + source.slice(at, at + reach).split("\n")[0];
  for (const [sign, message] of hints) {
    const found = sign.exec(near);
    if (found) return { at: at - before.length + found.index, message };
  }
  return undefined;
}
