type Line = { running: number; waiting: (() => void)[] };

/** Work that takes turns, in one line for each key. A line exists only while it has work. */
export type Turns = Map<string, Line>;

export function waitingIn(turns: Turns, key: string): number {
  return turns.get(key)?.waiting.length ?? 0;
}

/** Runs `work` once fewer than `atOnce` others with this key are running. First come, first served. */
export async function inTurn<Result>(
  turns: Turns,
  key: string,
  atOnce: number,
  work: () => Promise<Result>,
): Promise<Result> {
  const line = turns.get(key) ?? { running: 0, waiting: [] };
  turns.set(key, line);
  if (line.running < atOnce) line.running += 1;
  else await new Promise<void>((start) => line.waiting.push(start));
  try {
    return await work();
  } finally {
    const next = line.waiting.shift();
    if (next) next();
    else if (--line.running === 0) turns.delete(key);
  }
}
