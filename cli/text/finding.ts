import { oneLine, type Colours } from "@/cli/terminal";
import { describeSites, shareFindings, type SharedFinding } from "@/components/plans/stage-groups";
import type { Finding } from "@/lib/plan/finding";
import { placeOfKey } from "@/lib/plan/stages";
import type { PlanView } from "@/lib/wire/plans";

/** What several parts of a sequence share is one finding. The way back adds those that are more than a note. */
export function findingsOf({ findings, stages, wayBack }: PlanView): SharedFinding[] {
  const back = wayBack?.plan ? findingsOf(wayBack.plan).filter(({ severity }) => severity !== "info") : [];
  return [
    ...(stages ? shareFindings(findings, stages) : findings),
    ...back.map(({ file, line, ...finding }) => ({ ...finding, message: `On the way back: ${finding.message}` })),
  ];
}

/** With where in a sequence it was found. A refusal's findings come without the plan, and have only their part. */
export function messageWithSites({ message, part, cluster, sites }: SharedFinding): string {
  const where = sites ?? (part && cluster ? [{ stage: placeOfKey(part).stage, cluster }] : []);
  return where.length > 0 ? `${message} (In ${describeSites(where)}.)` : message;
}

export function placeInFile({ file, line }: Finding): string | undefined {
  return file ? [file, line].filter(Boolean).join(":") : line ? `line ${line}` : undefined;
}

/** Starts with `file:line:`, which editors and CI systems turn into a link. */
export function findingLine(finding: SharedFinding, colours: Colours): string {
  const { severity, code } = finding;
  const place = placeInFile(finding);
  const paint = severity === "blocker" ? colours.red : severity === "warning" ? colours.yellow : colours.cyan;
  const label = paint(`${oneLine(severity)}:`);
  return `${place ? `${oneLine(place)}: ` : ""}${label} ${oneLine(messageWithSites(finding))} ${colours.dim(`[${oneLine(code)}]`)}`;
}
