import cronstrue from "cronstrue";
import { formatTime } from "@/lib/workflow/freezes";
import type { Freeze } from "@/lib/workflow/policy";

/** The library does not know all that the scheduler takes, such as `+MON`. Those patterns stay as they are written. */
function inWords(pattern: string): string {
  try {
    const words = cronstrue.toString(pattern, { use24HourTimeFormat: true, verbose: true });
    return words.replace(/^./, (first) => first.toLowerCase()).replace(/,? only (on|in) /g, " $1 ");
  } catch {
    return `by the pattern ${pattern}`;
  }
}

export function describeFreezeTimes({ from, until, timeZone }: Pick<Freeze, "from" | "until" | "timeZone">): string {
  // A local time is shown as it is written, so it is read and printed in the same zone.
  const local = (time: string): string => formatTime(`${time}Z`, "UTC");
  const times = from.includes(":")
    ? `From ${local(from)} until ${local(until)}`
    : `Starts ${inWords(from)}. Ends ${inWords(until)}`;
  return `${times} (${timeZone})`;
}
