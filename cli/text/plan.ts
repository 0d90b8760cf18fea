import { oneLine, type Colours } from "@/cli/terminal";
import { withProgress, type PhaseProgress, type Progress } from "@/components/changes/phase-progress";
import { describeAway, foldSteps, type Folding } from "@/components/diff/folding";
import { ruleLines } from "@/components/diff/rule-lines";
import { hasOrder, phasesToTell } from "@/components/plans/phases";
import { actionOf, describeStep, describeTiming } from "@/components/plans/step-words";
import { count } from "@/components/ui/count";
import type { JsonObject } from "@/lib/kube/json";
import { printDocument } from "@/lib/manifests/print";
import type { FieldView } from "@/lib/plan/field-view";
import { isRemoval } from "@/lib/plan/plan";
import type { PlanView, StepView } from "@/lib/wire/plans";
import { chartParagraphs } from "./chart";
import { fieldLines, repeatedLines, ruleTag } from "./fields";
import { findingLine } from "./finding";
import { orderLines } from "./phases";
import { promotionParagraphs } from "./promotion";

function newObjectLines(object: JsonObject, fields: FieldView[], colours: Colours): string[] {
  const rules = ruleLines(object, fields);
  const lines = printDocument(object).split("\n").slice(0, -1);
  return lines.map((line, i) => colours.green(`+   ${oneLine(line)}`) + ruleTag(rules.get(i + 1), colours));
}

/** With `own`, the step's other fields are repeated edits. */
function stepLines(step: StepView, own: FieldView[] | undefined, colours: Colours): string[] {
  const { effect, verified, adopted, fields, after } = step;
  const action = actionOf(step);
  const isRoutine = action === "update" || action === "run" || action === "clear";
  const paint = action === "create" ? colours.green : isRoutine ? colours.yellow : colours.red;
  const remarks = [
    action === "replace" && "It is deleted and then created again.",
    describeTiming(step),
    !verified && "The cluster has not accepted a dry run of this step. It is shown as it would be sent.",
    adopted && "It already exists. The stack adopts it, and may later prune it.",
  ];
  return [
    colours.bold(paint(oneLine(`${action} ${describeStep(step)}`))),
    ...remarks.flatMap((remark) => (remark ? colours.yellow(`!   ${remark}`) : [])),
    ...(after && (effect === "create" || (action === "run" && fields.length === 0))
      ? newObjectLines(after, fields, colours)
      : (own ?? fields).flatMap((field) => fieldLines(field, colours))),
    ...(own ? [colours.dim(`    … ${count(fields.length - own.length, "repeated edit")}`)] : []),
  ];
}

function foldedLines(folding: Folding, colours: Colours): string[] {
  if (folding.edits.length === 0) return [];
  return [
    colours.bold(colours.yellow("repeated edits")),
    ...folding.edits.flatMap((edit) => repeatedLines(edit, colours)),
    `    ${[describeAway(folding), "To print each object in full, add --unfold."].filter(Boolean).join(" ")}`,
  ];
}

export function tally(steps: StepView[]): string {
  const counts = new Map<string, number>();
  for (const effect of steps.map(actionOf).sort()) counts.set(effect, (counts.get(effect) ?? 0) + 1);
  const parts = [...counts].map(([effect, n]) => (effect === "unchanged" ? `${n} unchanged` : `${n} to ${effect}`));
  return parts.join(", ") || "none";
}

function summaryLines(
  { title, steps, risk, riskReasons, commit, digest }: PlanView,
  phases: PhaseProgress[],
  colours: Colours,
): string[] {
  const paint = risk === "low" ? colours.green : risk === "medium" ? colours.yellow : colours.red;
  return [
    colours.bold(`Plan:    ${oneLine(title)}`),
    `Steps:   ${oneLine(tally(steps))}`,
    ...orderLines(phases).map((line, i) => `${i === 0 ? "Order:" : "      "}   ${line}`),
    `Risk:    ${paint(oneLine(risk))}`,
    ...riskReasons.map((reason) => `         ${oneLine(reason)}`),
    ...(commit ? [`Commit:  ${oneLine(commit)}`] : []),
    `Digest:  ${oneLine(digest)}`,
  ];
}

/** What happens to one object, or to something that the plan's objects share, such as a chart's values. */
export type Diff = { heading: string; lines: string[]; removes?: boolean };

function diffOf([heading = "", ...lines]: string[]): Diff {
  return { heading, lines };
}

/** The steps are in the order in which they run. */
export function diffsOf(plan: PlanView, colours: Colours, unfold: boolean | undefined): Diff[] {
  const phases = phasesToTell(plan);
  const inOrder = hasOrder(phases) ? phases.flatMap((phase) => phase.steps) : [];
  const writes = new Set([...inOrder, ...plan.steps].filter(({ effect }) => effect !== "unchanged"));
  const folding = foldSteps(unfold ? [] : [...writes], plan.findings);
  const shared = [
    ...(plan.promotion ? promotionParagraphs(plan.promotion, colours) : []),
    ...(plan.chart ? chartParagraphs(plan.chart, colours) : []),
    foldedLines(folding, colours),
  ];
  const steps = [...writes]
    .filter((step) => !folding.away.has(step))
    .map((step) => ({
      ...diffOf(stepLines(step, folding.own.get(step), colours)),
      removes: isRemoval(step.effect) || step.effect === "replace",
    }));
  return [...shared.filter((lines) => lines.length > 0).map(diffOf), ...steps];
}

/** The end is what stays on a terminal's screen, so the findings and the summary come after the steps. */
export function planText(
  plan: PlanView,
  colours: Colours,
  { run, unfold }: { run?: Progress; unfold?: boolean } = {},
): string {
  const phases = phasesToTell(plan);
  const findings = plan.findings.flatMap((finding) => [
    findingLine(finding, colours),
    ...(finding.fields ?? []).flatMap((field) => fieldLines(field, colours)),
  ]);
  return [
    ...diffsOf(plan, colours, unfold).map(({ heading, lines }) => [heading, ...lines]),
    findings,
    summaryLines(plan, run ? withProgress(phases, run) : phases, colours),
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}
