import fc from "fast-check";
import { expect, test } from "vitest";
import { awkwardJson } from "@/testing/manifest-cases";
import { printManifests } from "./print";
import { readManifests } from "./read";

test("prints plain YAML, with quotes only where they may matter", () => {
  const object = {
    on: "0644",
    image: "a/b:1",
    big: 2n ** 60n,
    script: "a\n\nb\n",
    list: [{ a: 1, b: [] }],
    gone: undefined,
  };
  expect(printManifests([object, {}])).toBe(
    '"on": "0644"\nimage: a/b:1\nbig: 1152921504606846976\nscript: |\n  a\n\n  b\nlist:\n  - a: 1\n    b: []\n---\n{}\n',
  );
});

test("reads back to the same objects", () => {
  const property = fc.property(fc.array(awkwardJson, { maxLength: 3 }), (specs) => {
    const objects = specs.map((spec) => ({ apiVersion: "a.b/v1", kind: "Sample", metadata: { name: "a" }, spec }));
    const { manifests } = readManifests([{ path: "", content: printManifests(objects) }]);
    expect(manifests.map(({ object }) => object)).toEqual(objects);
  });
  fc.assert(property, { numRuns: 2_000 });
});
