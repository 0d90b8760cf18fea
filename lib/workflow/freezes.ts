import { Cron } from "croner";
import { reaches, type Freeze, type Governed, type Policy } from "./policy";

type Frozen = { name: string; until: Date; timeZone: string };

/** Throws if the pattern or the time zone is not valid. */
export function nextTime(pattern: string, timeZone: string, after: Date): Date | null {
  return new Cron(pattern, { timezone: timeZone }).nextRun(after);
}

/** A window runs from its latest start to the first end after that. Either pattern may fire more often than the other. */
function findEnd({ from, until, timeZone }: Freeze, now: Date): Date | undefined {
  const starts = new Cron(from, { timezone: timeZone });
  const [start] = starts.previousRuns(1, new Date(now.getTime() - now.getMilliseconds() + 1000));
  if (!start) return undefined;
  // A start in the hour that the clocks skip is moved to that hour's end, where the window may end too.
  const end = nextTime(until, timeZone, starts.match(start) ? start : new Date(start.getTime() - 1000));
  return end && end > now ? end : undefined;
}

// Finding an end takes a millisecond, and a list asks the same for each of its changes.
const knownEnds = new WeakMap<Freeze, Map<number, Date | undefined>>();

function endOf(freeze: Freeze, time: Date): Date | undefined {
  const ends = knownEnds.get(freeze) ?? new Map<number, Date | undefined>();
  knownEnds.set(freeze, ends);
  if (ends.size > 1000) ends.clear();
  const second = Math.floor(time.getTime() / 1000);
  if (!ends.has(second)) ends.set(second, findEnd(freeze, time));
  return ends.get(second);
}

/** Of the freezes that hold the change at that time, the one that ends last. `places` are where it writes. */
export function freezeOn({ freezes }: Policy, change: Governed, time: Date): Frozen | undefined {
  const holding = freezes.flatMap((freeze) => {
    const until = reaches(freeze.match, change) && endOf(freeze, time);
    return until ? { name: freeze.name, until, timeZone: freeze.timeZone } : [];
  });
  return holding.toSorted((a, b) => b.until.getTime() - a.until.getTime())[0];
}

// Freezes can follow each other for ever.
const mostInARow = 30;

/** When the change is free again: one freeze can end within another. */
export function thawAfter(policy: Policy, change: Governed, first: Frozen): Date {
  let { until } = first;
  for (let i = 0; i < mostInARow; i += 1) {
    const next = freezeOn(policy, change, until);
    if (!next) break;
    until = next.until;
  }
  return until;
}

export function formatTime(time: Date | string, timeZone: string): string {
  return new Date(time).toLocaleString("en-GB", { timeZone, dateStyle: "medium", timeStyle: "short" });
}

export function describeFreeze({ name, until, timeZone }: Omit<Frozen, "until"> & { until: Date | string }): string {
  return `The freeze "${name}" lasts until ${formatTime(until, timeZone)} (${timeZone}).`;
}
