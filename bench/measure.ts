export type Work = () => Promise<void>;
export type Row = { title: string; peer: string; ours: number; theirs: number };

export const rounds = 5;

async function seconds(work: Work): Promise<number> {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}

function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

/** Each side prepares a round untimed, and answers with the work to time. They take turns, after one round to warm up. */
export async function compare(
  title: string,
  peer: string,
  sides: Record<"ours" | "theirs", () => Promise<Work> | Work>,
): Promise<Row> {
  const times = { ours: [] as number[], theirs: [] as number[] };
  for (let round = 0; round <= rounds; round += 1) {
    for (const side of round % 2 === 0 ? (["ours", "theirs"] as const) : (["theirs", "ours"] as const)) {
      const time = await seconds(await sides[side]());
      if (round > 0) times[side].push(time);
      console.error(`${title}: ${side === "ours" ? "Countersign" : peer} ${time.toFixed(2)} s`);
    }
  }
  return { title, peer, ours: median(times.ours), theirs: median(times.theirs) };
}

export function table(rows: Row[]): string {
  const lines = rows.map(({ title, peer, ours, theirs }) =>
    [title, `${ours.toFixed(2)} s`, peer, `${theirs.toFixed(2)} s`, `${(ours / theirs).toFixed(2)}×`].join(" | "),
  );
  return ["Work | Countersign | Beside | Its time | Ratio", "--- | --- | --- | --- | ---", ...lines]
    .map((line) => `| ${line} |`)
    .join("\n");
}
