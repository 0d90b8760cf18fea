import { useSyncExternalStore, type ReactNode } from "react";

const tickMilliseconds = 15_000;
const relative = new Intl.RelativeTimeFormat("en");
const units = [
  ["year", 365 * 86_400],
  ["month", 30 * 86_400],
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;

function subscribe(onTick: () => void): () => void {
  const timer = setInterval(onTick, tickMilliseconds);
  return () => clearInterval(timer);
}

function currentTick(): number {
  return Math.round(Date.now() / tickMilliseconds) * tickMilliseconds;
}

function inWords(seconds: number): string {
  const unit = units.find(([, length]) => Math.abs(seconds) >= length);
  if (unit) return relative.format(Math.round(seconds / unit[1]), unit[0]);
  return seconds > 20 ? "in under a minute" : "just now";
}

/** "5 minutes ago", or with `exact` the local time. Either way the full time shows on hover. */
export function Time({ at, exact }: { at: string; exact?: boolean }): ReactNode {
  const now = useSyncExternalStore(subscribe, currentTick, currentTick);
  const date = new Date(at);
  return (
    <time
      dateTime={at}
      title={date.toLocaleString(undefined, { dateStyle: "full", timeStyle: "long" })}
      className="whitespace-nowrap"
    >
      {exact
        ? date.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" })
        : inWords((date.getTime() - now) / 1000)}
    </time>
  );
}
