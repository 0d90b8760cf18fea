import { expect, test } from "vitest";
import { differencesBetween, runActedOn } from "./versions";

const step = (name, effect, more = {}) => ({
  id: name,
  target: { kind: "ConfigMap", name },
  effect,
  fields: [],
  ...more,
});
const setting = (name, after) => step(name, "update", { fields: [{ path: "data.key", before: "1", after }] });
const version = (steps, intent = {}) => ({
  reason: "Why",
  run: "auto",
  intent: { type: "stack-apply", ...intent },
  plan: { steps },
});

test("names only what differs between two versions, in the objects and in the request", () => {
  const earlier = version([setting("same", "2"), setting("other", "2"), setting("left", "2")], { manifests: "a" });
  const steps = [setting("same", "2"), setting("other", "3"), step("left", "unchanged"), step("gone", "delete")];
  expect(differencesBetween(earlier, version(steps, { prune: true, replace: false }))).toMatchObject([
    { label: "ConfigMap other", before: '# update\ndata.key: "2"\n', after: '# update\ndata.key: "3"\n' },
    { label: "ConfigMap gone: new in this version", after: "# delete\n" },
    { label: "ConfigMap left: no longer written", after: undefined },
  ]);
  const [request] = differencesBetween(earlier, version(earlier.plan.steps, { prune: false, takeOver: true }));
  expect(request.after).toBe("type: stack-apply\nprune: false\ntakeOver: true\n");
});

test("finds the run in which a person last acted", () => {
  const entries = ["requested a", "commented b", "replanned a", "rejected c", "amended d"].map((one) => one.split(" "));
  const timeline = entries.map(([action, id]) => ({ action: `change.${action}`, actor: { id } }));
  expect([..."abcde"].map((id) => runActedOn(timeline, id))).toEqual([2, 1, 2, 3, undefined]);
});
