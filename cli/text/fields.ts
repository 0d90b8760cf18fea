import { oneLine, type Colours } from "@/cli/terminal";
import { diffByLine, type Line } from "@/components/diff/line-diff";
import { nameOfEdit, type RepeatedEdit } from "@/components/diff/folding";
import { valueText } from "@/components/diff/yaml-text";
import { describeSites } from "@/components/plans/stage-groups";
import { count } from "@/components/ui/count";
import { describeTarget } from "@/lib/kube/target";
import type { FieldView } from "@/lib/plan/field-view";

const context = 3;
const mostNamed = 3;

export function ruleTag(rules: string[] | undefined, colours: Colours): string {
  return rules ? colours.magenta(`  # mutation rule: ${oneLine(rules.join(", "))}`) : "";
}

function unchangedLines(lines: Line[], colours: Colours): string[] {
  const shown = ({ text }: Line): string => `      ${oneLine(text)}`;
  const hidden = lines.length - 2 * context;
  if (hidden < 2) return lines.map(shown);
  const gap = colours.dim(`    … ${hidden} unchanged lines`);
  return [...lines.slice(0, context).map(shown), gap, ...lines.slice(-context).map(shown)];
}

function valueLines({ before, after, reordered }: FieldView, colours: Colours): string[] {
  const [old, next] = [before, after].map((value) =>
    reordered && Array.isArray(value) ? value.join(", ") : valueText(value),
  );
  return diffByLine(old, next).runs.flatMap((run) =>
    run.changed
      ? [
          ...run.before.map(({ text }) => colours.red(`-     ${oneLine(text)}`)),
          ...run.after.map(({ text }) => colours.green(`+     ${oneLine(text)}`)),
        ]
      : unchangedLines(run.after, colours),
  );
}

/** One mask turning into the same mask would say nothing, so this says what happens to the key. */
function secretLine({ before, after, deferred, derived }: FieldView, colours: Colours): string {
  if (derived) return colours.yellow("~     (hidden: derived after approval)");
  if (before === undefined) return colours.green("+     (hidden: key added)");
  if (after === undefined && !deferred) return colours.red("-     (hidden: key removed)");
  return colours.yellow("~     (hidden: value changed)");
}

export function fieldLines(field: FieldView, colours: Colours): string[] {
  const name = `    ${oneLine(field.path)}${field.reordered ? " (order changes)" : ""}${ruleTag(field.rules, colours)}`;
  if (field.masked) return [name, secretLine(field, colours)];
  return [name, ...valueLines(field, colours), ...(field.deferred ? [colours.green("+     (set when it runs)")] : [])];
}

export function repeatedLines(edit: RepeatedEdit, colours: Colours): string[] {
  const { field, restart, steps, sites } = edit;
  const [before, after] = [field.before, field.after].map(valueText);
  const isByLine = field.reordered || [before, after].some((text) => text?.includes("\n"));
  const [old, next] = [colours.red(oneLine(before ?? "")), colours.green(oneLine(after ?? ""))];
  const values =
    before === undefined ? `set to ${next}` : after === undefined ? `${old} is removed` : `${old} to ${next}`;
  const what = oneLine(nameOfEdit(edit)) + (field.reordered ? " (order changes)" : isByLine ? "" : `: ${values}`);
  const named = steps.slice(0, mostNamed).map(({ target }) => describeTarget(target));
  const rest = steps.length > mostNamed ? ` and ${(steps.length - mostNamed).toLocaleString("en")} more` : "";
  return [
    `~   ${what}, on ${count(steps.length, "object")}${sites ? oneLine(` in ${describeSites(sites)}`) : ""}${restart ? colours.yellow(`. It ${restart}.`) : ""}${ruleTag(field.rules, colours)}`,
    ...(isByLine ? valueLines(field, colours) : []),
    colours.dim(`      ${oneLine(named.join(", "))}${rest}`),
  ];
}
