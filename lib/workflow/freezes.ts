import { Cron } from "croner";
import { reaches, type Freeze, type Governed, type Policy } from "./policy";

type Frozen = { name: string; until: Date; timeZone: string };

/** Throws if the pattern or the time zone is not valid. */
export function nextTime(pattern: string, timeZone: string, after: Date): Date | null {
  return new Cron(pattern, { timezone: timeZone }).nextRun(after);
}

/** A window runs from its latest start to the first end after that. Either pattern may fire more often than the other. */
function endOf({ from, until, timeZone }: Freeze, now: Date): Date | undefined {
  const starts = new Cron(from, { timezone: timeZone });
  const [start] = starts.previousRuns(1, new Date(now.getTime() - now.getMilliseconds() + 1000));
  if (!start) return undefined;
  // A start in the hour that the clocks skip is moved to that hour's end, where the window may end too.
  const end = nextTime(until, timeZone, starts.match(start) ? start : new Date(start.getTime() - 1000));
  return end && end > now ? end : undefined;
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
