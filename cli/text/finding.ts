import { oneLine, type Colours } from "@/cli/terminal";
import type { Finding } from "@/lib/plan/finding";

export function placeInFile({ file, line }: Finding): string | undefined {
  return file ? [file, line].filter(Boolean).join(":") : line ? `line ${line}` : undefined;
}

/** Starts with `file:line:`, which editors and CI systems turn into a link. */
export function findingLine(finding: Finding, colours: Colours): string {
  const { severity, code, message } = finding;
  const place = placeInFile(finding);
  const paint = severity === "blocker" ? colours.red : severity === "warning" ? colours.yellow : colours.cyan;
  const label = paint(`${oneLine(severity)}:`);
  return `${place ? `${oneLine(place)}: ` : ""}${label} ${oneLine(message)} ${colours.dim(`[${oneLine(code)}]`)}`;
}
