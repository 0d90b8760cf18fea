import fc from "fast-check";
import { expect, test } from "vitest";
import { trailingNewlineIn, withLineEndsOf, withLineFeeds } from "./line-breaks";

test.each([
  ["password", "hunter2\n", true],
  ["db.password", "pass phrase é\r\n", true],
  ["token.txt", "abc\n\n", true],
  ["password", "hunter2", false],
  ["password", "\n", false],
  ["tls.key", "-----BEGIN KEY-----\nabc\n-----END KEY-----\n", false],
  [".dockerconfigjson", "{}\n", false],
  ["id_ed25519.pub", "ssh-ed25519 abc\n", false],
  ["app.properties", "a=1\n", false],
])("a trailing newline under %s in %j: %s", (key, text, isFound) => {
  expect(trailingNewlineIn(key, text, "text") !== undefined).toBe(isFound);
  expect(trailingNewlineIn(key, Buffer.from(text).toString("base64"), "base64") !== undefined).toBe(isFound);
});

test("random bytes that end in 0x0A have no trailing newline", () => {
  expect(trailingNewlineIn("key", Buffer.from([0x41, 0xfe, 0x0a]).toString("base64"), "base64")).toBeUndefined();
});

test.each([
  ["a\r\nb\r\n", "a\nn\nB\n", "a\r\nn\r\nB\r\n"],
  ["a\r\nb\nc\r\nd\r\n", "n\na\nb\nC\nd\n", "n\r\na\r\nb\nC\r\nd\r\n"],
  ["a\nb\n", "a\nB\n", "a\nB\n"],
  ["a\r", "a", "a"],
  ["a\r\nb\r\n", "a\r\nb\n", "a\r\nb\n"],
])("%j, edited to %j, keeps its line ends", (original, edited, wanted) => {
  expect(withLineEndsOf(original, edited)).toBe(wanted);
});

test("a text that was only shown comes back as it was", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "b", "\n", "\r", "\r\n") });
  fc.assert(fc.property(text, (original) => withLineEndsOf(original, withLineFeeds(original)) === original));
});
