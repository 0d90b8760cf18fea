const unitMs: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export function durationMs(text: string): number {
  return Number(text.slice(0, -1)) * (unitMs[text.slice(-1)] ?? Number.NaN);
}

export const shorter = (a: string, b: string): string => (durationMs(b) < durationMs(a) ? b : a);

/** In the largest unit that gives a whole number. */
export function describeMs(ms: number): string {
  const [unit = "s", size = 1000] = Object.entries(unitMs).findLast(([, each]) => ms % each === 0) ?? [];
  return `${ms / size}${unit}`;
}

/** The least time from the start of a sequence to that of its last stage. */
export function soaksBeforeLast(stages: { soak?: string }[]): number {
  return stages.slice(0, -1).reduce((sum, { soak }) => sum + (soak ? durationMs(soak) : 0), 0);
}
