import { expect, test } from "vitest";
import { printDocument } from "@/lib/manifests/print";
import { ruleLines } from "./rule-lines";

const object = {
  metadata: { annotations: { note: "one\ntwo\n", "example.com/owner": "shop" } },
  containers: [
    { name: "web", image: "web:1" },
    { image: "cache:1", name: "cache", args: ["a", "b"], ports: [{ containerPort: 53 }] },
  ],
  paused: false,
};

test.each([
  ['metadata.annotations."example.com/owner"', ["example.com/owner: shop"]],
  ["metadata.annotations.note", ["note: |", "one", "two"]],
  ["containers[name: web].image", ["image: web:1"]],
  ["containers[name: cache].image", ["- image: cache:1"]],
  ["containers[name: cache].args", ["args:", "- a", "- b"]],
  ["containers[name: cache].ports[containerPort: 53, protocol: TCP].containerPort", ["- containerPort: 53"]],
  ["paused", ["paused: false"]],
  ["containers[name: gone].image", []],
])("finds the lines of %s", (path, expected) => {
  const text = printDocument(object).split("\n");
  const found = [...ruleLines(object, [{ path, rules: ["a"] }, { path: "containers[name: web].name" }])];
  expect(found.map(([line, rules]) => [text[line - 1].trim(), rules])).toEqual(expected.map((line) => [line, ["a"]]));
});
