import fc from "fast-check";
import { expect, test } from "vitest";
import { selectorMatches, selectorQuery } from "./selectors";

const where = (key, operator, values?) => ({ matchExpressions: [{ key, operator, values }] });

test.each([
  [{}, true, ""],
  [{ matchLabels: { app: "cart", tier: "" } }, true, "app in (cart),tier in ()"],
  [{ matchLabels: { app: "web" } }, false, "app in (web)"],
  [where("app", "In", ["web", "cart"]), true, "app in (web,cart)"],
  [where("absent", "NotIn", ["a"]), true, "absent notin (a)"],
  [where("tier", "Exists"), true, "tier"],
  [where("constructor", "Exists"), false, "constructor"],
  [{ matchLabels: { app: "cart" }, ...where("tier", "DoesNotExist") }, false, "app in (cart),!tier"],
])("%j matches: %s, and is the query %j", (selector, matches, query) => {
  expect([selectorMatches(selector, { app: "cart", tier: "" }), selectorQuery(selector)]).toEqual([matches, query]);
});

test("each operator is the opposite of its negation, and an unknown one matches nothing", () => {
  const word = fc.constantFrom("a", "b", "");
  fc.assert(
    fc.property(fc.dictionary(word, word), word, fc.array(word), (labels, key, values) => {
      const matches = (operator) => selectorMatches(where(key, operator, values), labels);
      return matches("In") !== matches("NotIn") && matches("Exists") !== matches("DoesNotExist") && !matches("Like");
    }),
  );
});
