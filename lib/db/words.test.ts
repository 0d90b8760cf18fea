import fc from "fast-check";
import { expect, test } from "vitest";
import { endingsOf, fragmentsOf, wordsIn } from "./words";

test("each fragment of any part of a text begins an ending of one of its words", () => {
  const letter = fc.oneof({ arbitrary: fc.constantFrom(..."abcdé7鍵𠮷"), weight: 30 }, fc.constantFrom(" ", "-"));
  fc.assert(
    fc.property(fc.array(letter, { maxLength: 90, size: "max" }), fc.nat(60), fc.nat(40), (letters, start, length) => {
      const endings = wordsIn(letters.join("")).flatMap(endingsOf);
      const fragments = fragmentsOf(letters.slice(start, start + length).join(""));
      return fragments.every((fragment) => endings.some((ending) => ending.startsWith(fragment)));
    }),
  );
});

test("words are runs of three or more letters and digits, and no long run is kept whole", () => {
  expect(wordsIn("scale shop/cart to 12, for ops-4711 in shop")).toEqual([
    "scale",
    "shop",
    "cart",
    "for",
    "ops",
    "4711",
  ]);
  expect(wordsIn("鍵".repeat(2000))).toEqual(["鍵".repeat(32)]);
  expect(fragmentsOf("v2 ops-4711")).toEqual(["4711", "ops"]);
});
