import { diffWordsWithSpace } from "diff";
import { sharedEnds } from "./line-diff";

type Segment = { text: string; marked: boolean };

const longestForWords = 2000;

function segmentsByWord(before: string, after: string, side: "before" | "after"): Segment[] | undefined {
  if (before.length + after.length > longestForWords) return undefined;
  return diffWordsWithSpace(before, after, { maxEditLength: 40 })
    ?.filter((part) => !(side === "before" ? part.added : part.removed))
    .map((part) => ({ text: part.value, marked: part.added || part.removed }));
}

function segmentsByEnds(before: string, after: string, side: "before" | "after"): Segment[] {
  const text = side === "before" ? before : after;
  const [start, end] = sharedEnds(before, after);
  return [
    { text: text.slice(0, start), marked: false },
    { text: text.slice(start, text.length - end), marked: true },
    { text: text.slice(text.length - end), marked: false },
  ].filter((segment) => segment.text !== "");
}

/** One side of a changed line, with the parts that differ from the other side marked. */
export function segmentsOf(before: string | undefined, after: string | undefined, side: "before" | "after"): Segment[] {
  const whole = [{ text: (side === "before" ? before : after) ?? "", marked: false }];
  if (before === undefined || after === undefined) return whole;
  const segments = segmentsByWord(before, after, side) ?? segmentsByEnds(before, after, side);
  // When two lines share no word, marks would only repeat what the line's colour says.
  return segments.some(({ text, marked }) => !marked && /\w/.test(text)) ? segments : whole;
}
