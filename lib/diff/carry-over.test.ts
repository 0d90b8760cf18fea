import fc from "fast-check";
import { expect, test } from "vitest";
import { jsonEqual } from "@/lib/kube/json";
import { applyMergePatch, mergePatchBetween } from "@/lib/kube/merge-patch";
import { carryOver } from "./carry-over";

const env = (text) => ({ env: text.split(" ").map((each) => ({ name: each[0], value: each.slice(1) })) });

test.each([
  ["different items", "a1 b1", "a2 b1", "a1 b2", "a2 b2"],
  ["the same item", "a1", "a2", "a3", "a2"],
  ["an item that others added", "a1", "a2", "z1 a1", "z1 a2"],
  ["an item that others removed", "a1 b1", "a2 b1", "a1", "a2"],
  ["an added item, after the one that it follows", "a1 b1", "a1 n1 b1", "z1 a1 b2", "z1 a1 n1 b2"],
  ["a removed item", "a1 b1", "b1", "a1 b2 c1", "b2 c1"],
  ["an edited item that others removed", "a1 b1", "a2 b1", "b1", "a2 b1"],
  ["others' new order", "a1 b1", "a2 b1", "b1 a1", "b1 a2"],
  ["a new order, which is kept whole", "a1 b1", "b1 a1", "a1 b2", "b1 a1"],
])("carries an edit over %s", (_name, base, edited, live, wanted) => {
  expect(carryOver(env(base), env(edited), env(live))).toEqual(env(wanted));
});

test("takes a list without keys as one value", () => {
  expect(carryOver({ args: ["a"] }, { args: ["b"] }, { args: ["a", "c"], more: 1 })).toEqual({ args: ["b"], more: 1 });
});

const key = fc.constantFrom("a", "b", "constructor", "__proto__");
const { object } = fc.letrec((tie) => ({
  object: fc.dictionary(key, tie("value"), { maxKeys: 3, noNullPrototype: true }),
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(1, 2, "x", 2n ** 60n),
    tie("object"),
    fc.uniqueArray(fc.record({ name: key, value: fc.nat(2) }, { noNullPrototype: true }), {
      selector: ({ name }) => name,
    }),
  ),
}));

test("an edit of an untouched object is the edit, no edit is the live object, and a patch gives its goal", () => {
  fc.assert(
    fc.property(object, object, (a, b) => {
      expect(mergePatchBetween(carryOver(a, b, a), b)).toEqual({});
      expect(mergePatchBetween(carryOver(a, a, b), b)).toEqual({});
      expect(jsonEqual(applyMergePatch(a, mergePatchBetween(a, b)), b)).toBe(true);
    }),
  );
});
