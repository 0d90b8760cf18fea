/** A round is timed as a whole, unless it answers with a figure of its own, in seconds. */
export type Work = () => Promise<number | void>;

/** `target` is the highest ratio that is wanted. */
export type Row = { title: string; peer: string; ours: number; theirs: number; target?: number; note?: string };

/** Prepares a round untimed, and answers with the work to time. */
type Side = () => Promise<Work> | Work;

export const rounds = 5;

export async function seconds(work: Work): Promise<number> {
  const started = performance.now();
  return (await work()) ?? (performance.now() - started) / 1000;
}

/** By nearest rank: `percentile(values, 95)` is one of the values. */
export function percentile(values: number[], percent: number): number {
  const value = values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1];
  if (value === undefined) throw new Error("Nothing was measured.");
  return value;
}

function printTime(time: number): string {
  return time < 0.1 ? `${(time * 1000).toFixed(1)} ms` : `${time.toFixed(2)} s`;
}

/** The median of each side. They take turns, after one round to warm up. */
export async function medians<Name extends string>(
  title: string,
  sides: Record<Name, Side>,
): Promise<Record<Name, number>> {
  const all = Object.entries<Side>(sides).map(([name, side]) => ({ name, side, times: [] as number[] }));
  for (let round = 0; round <= rounds; round += 1) {
    for (const { name, side, times } of round % 2 === 0 ? all : all.toReversed()) {
      const time = await seconds(await side());
      if (round > 0) times.push(time);
      console.error(`${title}: ${name} ${printTime(time)}`);
    }
  }
  // `fromEntries` forgets the names.
  return Object.fromEntries(all.map(({ name, times }) => [name, percentile(times, 50)])) as Record<Name, number>;
}

export async function compare(
  title: string,
  peer: string,
  sides: Record<"ours" | "theirs", Side>,
  target?: number,
): Promise<Row> {
  return { title, peer, target, ...(await medians(title, sides)) };
}

export function table(rows: Row[]): string {
  const lines = rows.map(({ title, peer, ours, theirs, target }) => {
    const verdict = target === undefined ? "" : `${target}×${ours / theirs <= target ? "" : ", missed"}`;
    return [title, printTime(ours), peer, printTime(theirs), `${(ours / theirs).toFixed(2)}×`, verdict].join(" | ");
  });
  const head = ["Work | Countersign | Beside | Its time | Ratio | Target", "--- | --- | --- | --- | --- | ---"];
  const notes = rows.flatMap(({ title, note }) => (note ? [`\n${title}: ${note}`] : []));
  return [...[...head, ...lines].map((line) => `| ${line} |`), ...notes].join("\n");
}
