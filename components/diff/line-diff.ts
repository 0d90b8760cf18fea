import { diffArrays } from "diff";

/** `number` counts from 1, in the text that the line belongs to. */
export type Line = { number: number; text: string };

export type Run = { changed: boolean; before: Line[]; after: Line[] };

/** `coarse` means that time ran out, and everything between the first and the last difference is one changed run. */
type LineDiff = { runs: Run[]; coarse: boolean };

function linesOf(text: string | undefined): string[] {
  return text === undefined ? [] : text.split("\n");
}

function sharedStart<Item>(a: ArrayLike<Item>, b: ArrayLike<Item>): number {
  let length = 0;
  while (length < a.length && length < b.length && a[length] === b[length]) length += 1;
  return length;
}

/** How many items two sequences share at their start, and how many of the rest at their end. */
export function sharedEnds<Item>(a: ArrayLike<Item>, b: ArrayLike<Item>): [start: number, end: number] {
  const start = sharedStart(a, b);
  const most = Math.min(a.length, b.length) - start;
  let end = 0;
  while (end < most && a[a.length - 1 - end] === b[b.length - 1 - end]) end += 1;
  return [start, end];
}

/** Myers' algorithm is quadratic when two texts have little in common, so it gets only so many milliseconds. */
export function diffByLine(beforeText: string | undefined, afterText: string | undefined, timeout = 200): LineDiff {
  const [before, after] = [linesOf(beforeText), linesOf(afterText)];
  // A final line break is shown, as an empty line, only when it is itself a difference.
  if ([before, after].every((lines) => lines.length === 0 || (lines.length > 1 && lines.at(-1) === ""))) {
    before.pop();
    after.pop();
  }

  const runs: Run[] = [];
  let [beforeAt, afterAt] = [0, 0];
  function take(changed: boolean, fromBefore: number, fromAfter: number): void {
    if (fromBefore + fromAfter === 0) return;
    let run = runs.at(-1);
    if (run?.changed !== changed) runs.push((run = { changed, before: [], after: [] }));
    for (const text of before.slice(beforeAt, beforeAt + fromBefore)) run.before.push({ number: ++beforeAt, text });
    for (const text of after.slice(afterAt, afterAt + fromAfter)) run.after.push({ number: ++afterAt, text });
  }

  const [start, end] = sharedEnds(before, after);
  const [removed, added] = [before.slice(start, before.length - end), after.slice(start, after.length - end)];
  const oneSided = removed.length === 0 || added.length === 0;
  const parts = oneSided ? undefined : diffArrays(removed, added, { timeout });

  take(false, start, start);
  if (!parts) take(true, removed.length, added.length);
  for (const part of parts ?? []) {
    take(part.added || part.removed, part.added ? 0 : part.count, part.removed ? 0 : part.count);
  }
  take(false, end, end);
  return { runs, coarse: !oneSided && !parts };
}
