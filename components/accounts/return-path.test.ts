import { expect, test } from "vitest";
import { returnPath } from "./return-path";

test("keeps a path on this site, with its query", () => {
  expect(returnPath("/new?type=scale&name=cart")).toBe("/new?type=scale&name=cart");
});

test.each([
  undefined,
  "",
  "audit",
  "https://elsewhere.invalid/",
  "//elsewhere.invalid",
  "/\\elsewhere.invalid",
  "/\t/elsewhere.invalid",
  "/.//elsewhere.invalid",
  "//",
  "javascript:void(0)",
])("goes to the inbox instead of %j", (next) => {
  expect(returnPath(next)).toBe("/");
});
