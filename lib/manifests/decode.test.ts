import { expect, test } from "vitest";
import { decodeFile, isManifestPath } from "./decode";

const text = "name: café 😀\r\n";
const utf16 = () => Buffer.from(`\uFEFF${text}`, "utf16le");

test.each([Buffer.from(text), Buffer.from(`\uFEFF${text}`), utf16(), utf16().swap16()])("decodes %#", (bytes) => {
  expect(decodeFile(bytes)).toBe(text);
});

test.each([Buffer.from("café", "latin1"), utf16().subarray(0, -1)])("refuses bytes that are not text %#", (bytes) => {
  expect(() => decodeFile(bytes, "a.yaml")).toThrow(/^a.yaml is not UTF-8/);
});

test("picks manifests by their ending", () => {
  const paths = ["a.yaml", "b/c.YML", "d.json", "README.md", "a.yaml.orig", "yaml"];
  expect(paths.filter(isManifestPath)).toEqual(paths.slice(0, 3));
});
