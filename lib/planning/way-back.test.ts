import { expect, test } from "vitest";
import { cart, scale, update } from "@/testing/plans";
import { beyondWayBack } from "./way-back";

const applying = (value, effect = "update") =>
  update(cart, { value: "new" }, { value }, { effect, operation: { verb: "apply", object: { value } } });
const deletion = { ...scale(5, 2), effect: "delete", operation: { verb: "delete" } };
const alsoPauses = update(cart, { spec: { replicas: 5 } }, { spec: { replicas: 2, paused: true } });

test.for([
  ["the same count, whatever it finds", scale(5, 2), scale(7, 2), true],
  ["another count", scale(5, 2), scale(5, 1), false],
  ["a further field", scale(5, 2), alsoPauses, false],
  ["the same manifest", applying("old"), applying("old"), true],
  ["another manifest", applying("old"), applying("older"), false],
  ["a replace for an update", applying("old"), applying("old", "replace"), false],
  ["a deletion for an update", scale(5, 2), deletion, false],
  ["an update for a deletion", { ...deletion, fields: [] }, scale(5, 2), false],
])(
  "on an object that the change wrote, a way back is held against its review: %s",
  ([, reviewed, fresh, isCovered]) => {
    const forward = { steps: [scale(2, 5)], findings: [], wayBack: { plan: { steps: [reviewed] } } };
    expect(beyondWayBack(forward, { steps: [fresh], findings: [] }, forward.steps, new Set())).toEqual(
      isCovered ? [] : [expect.stringMatching(/shop\/cart is not what was reviewed/)],
    );
  },
);
