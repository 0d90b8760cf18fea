import { expect, test } from "vitest";
import { askedFirst } from "./field-order";

test("the requested fields come before those of rules, and the marks of rules last", () => {
  const mark = { path: 'metadata.labels."countersign.dev/mutation.resource"', rules: ["team"] };
  const [label, image] = [{ path: "metadata.labels.team", rules: ["team"] }, { path: "spec.image" }];
  expect(askedFirst([mark, label, image])).toEqual([image, label, mark]);
});
