import fc from "fast-check";
import { expect, test } from "vitest";
import { handlesIn, mentionBegun, resolveMentions, splitAtMentions } from "./mentions";

const people = ["ana@a.example", "ana.lee@a.example", "sam@a.example", "sam@b.example", "o'neil@a.example"].map(
  (email) => ({ id: email, name: email, email }),
);
const mentionsIn = (text: string) => resolveMentions(handlesIn(text), people);

test.each([
  ["@ana", ["ana@a.example"]],
  ["Ask @ANA. Or (@ana.lee), @ana's lead", ["ana@a.example", "ana.lee@a.example"]],
  ["@sam@b.example, @o'neil@a.example.", ["sam@b.example", "o'neil@a.example"]],
  ["@sam is two people, and @nobody none", []],
  ["ana@a.example x@ana @ana/chart @ana@b.example @ana@a @ana.l @anaé @an", []],
])("%s", (text, emails) => {
  expect(mentionsIn(text).map(({ email }) => email)).toEqual(emails);
});

test("the page marks just the mentions that were resolved, and loses no text", () => {
  const unit = fc.constantFrom("@", "@ana", "@Sam", "@a.example", ".lee", ".", " ", "\n", "/", "'", "<b>", "é");
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 12 }), (text) => {
      const mentions = mentionsIn(text);
      const pieces = splitAtMentions(text, mentions);
      expect(pieces.map((piece) => piece.text).join("")).toBe(text);
      expect([...new Set(pieces.flatMap(({ mention }) => mention ?? []))]).toEqual(mentions);
    }),
    { numRuns: 500 },
  );
});

test("finds the mention that is being typed", () => {
  const typed = ["@", "Ask @an", "@sam@b", "@ana ", "mail ana@a"];
  expect(typed.map(mentionBegun)).toEqual(["", "an", "sam@b", undefined, undefined]);
});
