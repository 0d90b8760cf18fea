import fc from "fast-check";
import { expect, test } from "vitest";
import { splitImage } from "@/lib/kube/image";
import { lacksChanges, versionDifferences } from "./compare-versions";

test.each([
  ["registry.example.com:5000/shop/cart:1.2", "cart", "1.2"],
  ["localhost:5000/cart", "cart", "latest"],
  ["cart@sha256:0123456789abcdef", "cart", "@0123456789ab"],
  ["cart:1@sha256:0123456789abcdef", "cart", "1@0123456789ab"],
])("reads the name and the tag of %s", (image, name, tag) => expect(splitImage(image)).toEqual({ name, tag }));

test("compares the versions of what both have, and commits only for want of anything else", () => {
  const names = (here, source) => versionDifferences(here, source)?.map(({ name }) => name);
  const chart = (version) => ({ chart: { name: "shop", version }, images: ["cart:1"] });
  expect(
    names({ images: ["a.example/cart:1", "proxy:9"], commit: "a" }, { images: ["b.example/cart:1"], commit: "b" }),
  ).toEqual([]);
  expect(names({ images: ["a/cart:1", "a/cart:2"] }, { images: ["a/cart:2", "b/cart:1"] })).toEqual([]);
  expect(names({ images: ["cart:1", "cart:2"] }, { images: ["cart:2"] })).toEqual(["image cart"]);
  expect(names(chart("1.0.0"), chart("1.1.0"))).toEqual(["chart"]);
  expect(names({ images: [], commit: "a" }, { images: [], commit: "b" })).toEqual(["commit"]);
  expect(names({ images: ["cart:1"] }, { images: ["other:1"] })).toBeUndefined();
});

test("a copy of the base lacks exactly what the source has changed, and nothing lacks what it has or what stayed", () => {
  const object = fc.dictionary(
    fc.constantFrom("x", "y"),
    fc.oneof(fc.nat(2), fc.record({ z: fc.nat(1) }, { noNullPrototype: true })),
    { noNullPrototype: true },
  );
  const objects = fc.dictionary(fc.constantFrom("a", "b"), object).map((all) => new Map(Object.entries(all)));
  fc.assert(
    fc.property(objects, objects, (one, other) => {
      expect(lacksChanges(one, one, other)).toBe(false);
      expect(lacksChanges(one, other, other)).toBe(false);
      if (!lacksChanges(one, other, one)) expect(other).toEqual(one);
    }),
  );
});
