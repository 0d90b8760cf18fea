import { expect, test } from "vitest";
import { apiVersionSchema, nameSchema, namespaceSchema } from "./names";

test.each([
  ["", "must not be empty"],
  [" \t\u00a0", "must not be empty"],
  [".", 'must not be "."'],
  [" .. ", 'must not be ".."'],
  ["a/b", 'must not contain "/"'],
  ["%2e", 'must not contain "/" or "%"'],
  ["a\nb", "control characters"],
  ["a\u0085b", "control characters"],
  ["\ud800", "control characters"],
  ["a".repeat(1025), "at most 1024"],
  [undefined, "is required"],
  [7, "must be text"],
])("refuses a bad name or namespace, with the reason (%$)", (text, why) => {
  for (const schema of [nameSchema, namespaceSchema]) {
    expect(schema.safeParse(text).error?.issues[0].message).toContain(why);
  }
});

test("keeps the unusual names that RBAC allows, trimmed", () => {
  const names = ["system:controller:job", "Read only", "...", "한"];
  expect(names.map((name) => nameSchema.parse(` ${name}\n`))).toEqual(names);
});

test("a namespace is a DNS label", () => {
  const tried = ["a", "0", "a".repeat(63), "a".repeat(64), "Shop", "-a", "a-", "a.b", "*"];
  expect(tried.filter((text) => namespaceSchema.safeParse(text).success)).toEqual(tried.slice(0, 3));
});

test("an apiVersion has one or two parts, neither of them a dot segment", () => {
  const tried = ["v1", "example.com/v1beta1", "/v1", "apps/", "../v1", "apps/..", "a/b/c", "v1?x"];
  expect(tried.filter((text) => apiVersionSchema.safeParse(text).success)).toEqual(tried.slice(0, 2));
});
