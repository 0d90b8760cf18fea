import { expect, test } from "vitest";
import { matchesFilter, namespaceIn } from "./name-filter";

test.each([
  ["", true],
  ["ART", true],
  ["shop/cart", true],
  ["shop/", true],
  ["Deployment shop/cart", true],
  ["deployment/cart", true],
  ["deployments/ca", true],
  ["shop", false],
  ["hop/cart", false],
  ["shop/web", false],
  ["StatefulSet shop/cart", false],
])("the filter %j finds Deployment shop/cart: %s", (filter, isFound) => {
  expect(matchesFilter({ kind: "Deployment", namespace: "shop", name: "cart" }, filter)).toBe(isFound);
});

test("a filter names a namespace only before a slash, and not in a label", () => {
  const named = (filter) => namespaceIn(filter, ["shop", "workshop"]);
  expect(["Pod workshop/cart", "shop", "pod/cart", "shop/tier=web"].map(named)).toEqual([
    "workshop",
    undefined,
    undefined,
    undefined,
  ]);
});
