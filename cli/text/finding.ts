import { oneLine, type Colours } from "@/cli/terminal";
import type { Finding } from "@/lib/plan/finding";

/** Starts with `file:line:`, which editors and CI systems turn into a link. */
export function findingLine({ severity, code, message, file, line }: Finding, colours: Colours): string {
  const place = file ? [file, line].filter(Boolean).join(":") : line && `line ${line}`;
  const paint = severity === "blocker" ? colours.red : severity === "warning" ? colours.yellow : colours.cyan;
  const label = paint(`${oneLine(severity)}:`);
  return `${place ? `${oneLine(place)}: ` : ""}${label} ${oneLine(message)} ${colours.dim(`[${oneLine(code)}]`)}`;
}
