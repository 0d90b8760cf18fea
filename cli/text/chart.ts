import { oneLine, type Colours } from "@/cli/terminal";
import {
  describeApp,
  describeOrigin,
  describeValuesFiles,
  describeVersions,
  generatedByOutcome,
  layersOf,
  noValues,
  remarkOn,
  sameValues,
  valueChanges,
} from "@/components/plans/chart-words";
import type { ChartView } from "@/lib/plan/chart";
import type { ChangeView } from "@/lib/wire/changes";
import { fieldLines } from "./fields";

const linesOf = (text: string): string[] => text.trimEnd().split(/\r?\n/);
const indented = (text: string): string => `    ${oneLine(text)}`;

function valueLines(chart: ChartView, colours: Colours): string[] {
  if (!chart.earlier) {
    const lines = layersOf(chart).flatMap(({ path, content }) => [
      ...(chart.valuesFiles.length > 0 ? [indented(`# ${path || "The request's own values"}`)] : []),
      ...linesOf(content).map((line) => colours.green(`+   ${oneLine(line)}`)),
    ]);
    return lines.length > 0 ? lines : [indented(noValues)];
  }
  const [files, fields] = [describeValuesFiles(chart), valueChanges(chart, chart.earlier)];
  return [
    ...(files ? [indented(files)] : []),
    ...(fields.length > 0 ? fields.flatMap((field) => fieldLines(field, colours)) : [indented(sameValues)]),
  ];
}

/** The paragraphs that lead the plan of a chart. */
export function chartParagraphs(chart: ChartView, colours: Colours): string[][] {
  const [app, remark] = [describeApp(chart), remarkOn(chart)];
  const generated = generatedByOutcome(chart).flatMap(({ label, lines }) =>
    lines.map((line) => indented(`${label}: ${line}`)),
  );
  return [
    [
      colours.bold(oneLine(`chart ${describeVersions(chart)}${app ? ` (${app})` : ""}`)),
      indented(`From ${describeOrigin(chart)}`),
      indented(chart.digest),
      ...(remark ? [remark.warns ? colours.yellow(`!   ${oneLine(remark.text)}`) : indented(remark.text)] : []),
    ],
    [colours.bold("values"), ...valueLines(chart, colours)],
    generated.length > 0 ? [colours.bold("generated values"), ...generated] : [],
  ];
}

/** They tell how to use what was installed, so they are of no use before. */
export function notesLines({ status, plan }: ChangeView): string[] {
  const parts = plan.stages?.flatMap((stage) => stage.parts) ?? [plan];
  const notes = new Set(parts.flatMap(({ chart }) => chart?.notes || []));
  return status === "succeeded" ? [...notes].flatMap(linesOf) : [];
}
