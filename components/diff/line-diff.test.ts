import fc from "fast-check";
import { expect, test } from "vitest";
import { printDocument } from "@/lib/manifests/print";
import { segmentsOf } from "./highlights";
import { diffByLine } from "./line-diff";
import { rowsOf } from "./rows";
import { valueText, withTypeFirst } from "./yaml-text";

const numbered = (length: number) => Array.from({ length }, (_, i) => `line ${i}`);
const someLines = fc.array(fc.constantFrom("a", "b", "c", "d"), { minLength: 1, maxLength: 30 });

test("the runs hold every line of both texts, in order, and unchanged runs agree", () => {
  fc.assert(
    fc.property(someLines, someLines, (before, after) => {
      const { runs } = diffByLine(before.join("\n"), after.join("\n"));
      expect(runs.flatMap((run) => run.before)).toEqual(before.map((text, i) => ({ text, number: i + 1 })));
      expect(runs.flatMap((run) => run.after)).toEqual(after.map((text, i) => ({ text, number: i + 1 })));
      for (const run of runs.filter(({ changed }) => !changed)) {
        expect(run.before.map(({ text }) => text)).toEqual(run.after.map(({ text }) => text));
      }
    }),
  );
});

test("shows a final line break that is the only difference", () => {
  expect(diffByLine("a\nb", "a\nb\n").runs.at(-1)).toEqual({
    changed: true,
    before: [],
    after: [{ number: 3, text: "" }],
  });
});

test("gives up matching two large texts with no order in common, and loses no line", () => {
  const { runs, coarse } = diffByLine(numbered(50_000).join("\n"), numbered(50_000).reverse().join("\n"), 20);
  expect(coarse).toBe(true);
  expect(runs.map((run) => [run.changed, run.before.length, run.after.length])).toEqual([[true, 50_000, 50_000]]);
});

test("folds all but three lines around a change, until a fold is opened", () => {
  const { runs } = diffByLine(numbered(21).join("\n"), numbered(21).with(10, "edited").join("\n"));
  const kinds = (unfolded: number[]) => rowsOf(runs, "split", new Set(unfolded)).map(({ kind }) => kind);
  expect(kinds([]).join(" ")).toBe("fold same same same changed same same same fold");
  expect(kinds([0, 2])).toHaveLength(21);
});

test("marks the words that differ inside a line", () => {
  const marked = segmentsOf("image: cart:v1", "image: cart:v2", "after").filter(({ marked }) => marked);
  expect(marked).toEqual([{ text: "v2", marked: true }]);
});

test("marks one character in the middle of a very long line", () => {
  const half = "x".repeat(500_000);
  expect(segmentsOf(`${half}a${half}`, `${half}b${half}`, "after")[1]).toEqual({ text: "b", marked: true });
});

test.each([
  [5, "5"],
  ["5", '"5"'],
  ["on", '"on"'],
  ["", '""'],
  [9007199254740993n, "9007199254740993"],
])("prints %o so that its type and value can be told", (value, text) => {
  expect(valueText(value)).toBe(text);
});

test("an object reads the same whichever of its kind and its version the cluster put first", () => {
  const printed = printDocument(withTypeFirst({ kind: "Pod", apiVersion: "v1", spec: {} }));
  expect(printed).toBe("apiVersion: v1\nkind: Pod\nspec: {}\n");
});
