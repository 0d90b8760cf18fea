import fc from "fast-check";
import { expect, test } from "vitest";
import { cart, finding, marked, planOf, scale, secret, update } from "@/testing/plans";
import { planDifferences } from "./compare";

const reviewed = planOf([scale(2, 5)], [finding("warning", "hpa-managed")]);
const other = update({ ...cart, namespace: "bank", name: "ledger" }, {}, { a: 1 });
const same = (...findings) => planOf([scale(2, 5)], findings);

test.each([
  ["another earlier value", planOf([scale(3, 5)]), "spec.replicas is now 3, and was 2"],
  ["another new value", planOf([scale(2, 6)]), "would become 6, not 5"],
  [
    "another field",
    planOf([update(cart, { spec: { replicas: 2 } }, { spec: { replicas: 5 }, a: 1 })]),
    "a would change too",
  ],
  ["a field that would not be set", planOf([scale(2, 2, { effect: "unchanged" })]), "no longer get the reviewed value"],
  ["another UID", planOf([scale(2, 5, { basis: { uid: "second" } })]), "deleted and created again"],
  [
    "the result on another object",
    planOf([scale(5, 5, { effect: "unchanged", basis: { uid: "second" } })]),
    "created again",
  ],
  ["another effect", planOf([scale(2, 5, { effect: "replace" })]), 'now "replace"'],
  ["a missing step", planOf([]), "no longer part of the plan"],
  ["a new step", planOf([scale(2, 5), other]), "1 more"],
  ["a new warning", same(finding("warning", "check-failed")), "new warning: check-failed"],
  [
    "the same warning on another object",
    same(finding("warning", "hpa-managed", { target: other.target })),
    "new warning",
  ],
  ["a blocker", same(finding("blocker", "hpa-managed")), "new blocker"],
])("%s is a difference", (_what, fresh, words) => {
  const differences = planDifferences(reviewed, fresh);
  expect(differences).toEqual([expect.stringContaining(words)]);
  expect(differences.join()).not.toMatch(/bank|ledger/);
});

test.each([
  ["a newer resourceVersion", planOf([scale(2, 5, { basis: { uid: "first", resourceVersion: "9" } })])],
  [
    "an edit to another field",
    planOf([update(cart, { a: 1, spec: { replicas: 2 } }, { a: 1, spec: { replicas: 5 } })]),
  ],
  ["another version of the kind", planOf([scale(2, 5, { target: { ...cart, apiVersion: "apps/v2" } })])],
  ["a result that is in place", planOf([scale(5, 5, { effect: "unchanged" })])],
  [
    "a reworded warning, or a new note",
    same(finding("warning", "hpa-managed", { message: "7 Pods" }), finding("info", "a")),
  ],
])("%s is no difference", (_what, fresh) => {
  expect(planDifferences(reviewed, fresh)).toEqual([]);
});

test("only the marked side of an autoscaled or deferred field may move", () => {
  const few = fc.integer({ min: 1, max: 2 });
  fc.assert(
    fc.property(few, few, fc.boolean(), fc.boolean(), (from, to, autoscaled, deferred) => {
      const plan = (before, after) => planOf([marked(scale(before, after + 10), { autoscaled, deferred })]);
      const holds = (autoscaled || from === 1) && (deferred || to === 1);
      expect(planDifferences(plan(1, 1), plan(from, to)).length === 0).toBe(holds);
    }),
  );
});

test("a removal whose target is already gone counts as done, but not once another has its name", () => {
  const removal = (more = {}) =>
    planOf([update(cart, {}, {}, { effect: "delete", operation: { verb: "delete" }, ...more })]);
  expect(planDifferences(removal(), planOf([], [finding("blocker", "not-found")]))).toEqual([]);
  expect(planDifferences(removal(), removal({ basis: { uid: "second" } }))).toHaveLength(1);
});

test("a Secret's values are compared, and never told", () => {
  const plan = (before, after) => planOf([update(secret, { data: { key: before } }, { data: { key: after } })]);
  for (const fresh of [plan("hunter3", "hunter2"), plan("hunter1", "hunter3")]) {
    const [difference] = planDifferences(plan("hunter1", "hunter2"), fresh);
    expect(difference).toContain("data.key");
    expect(difference).not.toContain("hunter");
  }
});

test("only the earlier time of a restart may move", () => {
  const pods = (image, restartedAt) => ({ spec: { template: { image, restartedAt } } });
  function step(before, after, marks = {}) {
    const made = update(cart, before, after);
    const mark = (field) => (field.at.at(-1) === "restartedAt" ? { ...field, restartTime: true, ...marks } : field);
    return planOf([{ ...made, fields: made.fields.map(mark) }]);
  }
  const restart = (image, from, to, toImage = image) => step(pods(image, from), pods(toImage, to), { deferred: true });
  expect(planDifferences(restart("a", "1", "2"), restart("a", "3", "4"))).toEqual([]);
  expect(planDifferences(restart("a", "1", "2"), restart("a", "3", "4", "b"))).toHaveLength(1);

  const rollback = step(pods("b", "1"), pods("a", "1"));
  expect(planDifferences(rollback, step(pods("b", "2"), pods("a", "1")))).toEqual([]);
  for (const fresh of [
    step(pods("b", "2"), pods("a", "3")),
    step(pods("c", "2"), pods("a", "1")),
    // Someone has rolled back already, and this would roll the Pods once more for nothing.
    step(pods("a", "2"), pods("a", "1")),
  ])
    expect(planDifferences(rollback, fresh)).toHaveLength(1);
});
