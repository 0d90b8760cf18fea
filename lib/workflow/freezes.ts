import { Cron } from "croner";
import { reaches, type Freeze, type Governed, type Policy } from "./policy";

export type Frozen = { name: string; until: Date; timeZone: string };

/** Throws if the pattern or the time zone is not valid. */
export function nextTime(pattern: string, timeZone: string, after: Date): Date | null {
  return new Cron(pattern, { timezone: timeZone }).nextRun(after);
}

/** A window is open when its next end comes before its next start. That holds across changes of the clock. */
function endOf({ from, until, timeZone }: Freeze, now: Date): Date | undefined {
  const [start, end] = [nextTime(from, timeZone, now), nextTime(until, timeZone, now)];
  return end && (!start || end < start) ? end : undefined;
}

/** Of the freezes that hold the change at that time, the one that ends last. */
export function freezeOn({ freezes }: Policy, change: Governed, time: Date): Frozen | undefined {
  const holding = freezes.flatMap((freeze) => {
    const until = reaches(freeze.match, change) && endOf(freeze, time);
    return until ? { name: freeze.name, until, timeZone: freeze.timeZone } : [];
  });
  return holding.toSorted((a, b) => b.until.getTime() - a.until.getTime())[0];
}

export function describeFreeze({ name, until, timeZone }: Frozen): string {
  const time = until.toLocaleString("en-GB", { timeZone, dateStyle: "medium", timeStyle: "short" });
  return `The freeze "${name}" lasts until ${time} (${timeZone}).`;
}
