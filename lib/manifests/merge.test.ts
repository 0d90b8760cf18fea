import fc from "fast-check";
import { expect, test } from "vitest";
import { conflictLines, mergeFiles, mergeText } from "./merge";

const base = "# The cart\nimage: cart:1\ncpu: 100m\nport: 80\n";

test("merges changes of neighbouring fields, whatever the line ends", () => {
  const [yours, theirs] = [base.replace("100m", "200m"), base.replace("cart:1", "cart:2")];
  const both = { text: "# The cart\nimage: cart:2\ncpu: 200m\nport: 80\n", conflicts: 0 };
  expect(mergeText(base, yours, theirs)).toEqual(both);
  expect(mergeText(base.replaceAll("\n", "\r\n"), yours, theirs.replaceAll("\n", "\r\n"))).toEqual(both);
});

test("merges a changed value with lines that were added beside it, unless they could be mistaken for it", () => {
  const [changed, added] = [base.replace("80", "81"), `${base}---\nkind: Service\n`];
  const both = { text: added.replace("80", "81"), conflicts: 0 };
  expect([mergeText(base, changed, added), mergeText(base, added, changed)]).toEqual([both, both]);
  expect(mergeText(base, changed, `${added}port: 80\n`).conflicts).toBe(1);
});

test("keeps both versions of a line that both changed, and of no other", () => {
  const { text, conflicts } = mergeText(
    base,
    base.replace("100m", "200m"),
    base.replace("100m", "300m").replace("cart:1", "cart:2"),
  );
  expect(text).toContain("cart:2\n<<<<<<< yours\ncpu: 200m\n=======\ncpu: 300m\n>>>>>>> theirs\nport");
  expect([conflicts, conflictLines(text), conflictLines(base)]).toEqual([1, [3], []]);
});

test("takes over files that either side added or removed, but not the removal of one that the other changed", () => {
  const files = (contents: object) => Object.entries(contents).map(([path, content]) => ({ path, content }));
  const merged = mergeFiles(
    files({ a: "a", b: "b", c: "c" }),
    files({ b: "b", c: "c2", mine: "m" }),
    files({ a: "a", new: "n" }),
  );
  expect(merged.conflicted).toEqual(["c"]);
  expect(merged.files).toEqual(files({ c: expect.stringContaining("c2"), mine: "m", new: "n" }));
});

test("a merge of edited values has each side's, and a conflict only where they differ on one field", () => {
  const edits = fc.array(fc.constantFrom(0, 0, 0, 1, 2), { minLength: 8, maxLength: 8 });
  const print = (values: number[]) => values.map((value, i) => `key${i}: ${value}`).join("\n");
  fc.assert(
    fc.property(edits, edits, (yours, theirs) => {
      const { text, conflicts } = mergeText(print(yours.map(() => 0)), print(yours), print(theirs));
      expect(conflicts > 0).toBe(yours.some((value, i) => value && theirs[i] && value !== theirs[i]));
      if (conflicts === 0) expect(text).toBe(print(yours.map((value, i) => value || theirs[i])));
      for (const values of [yours, theirs])
        values.forEach((value, i) => value && expect(text).toContain(`key${i}: ${value}`));
    }),
    { seed: 1, numRuns: 500 },
  );
});
