import { expect, test } from "vitest";
import { parseTarget, targetKey, targetOfObject } from "./target";

const cart = { apiVersion: "apps/v1", kind: "Deployment", namespace: "shop", name: "cart" };
const keyWith = (changes) => targetKey(parseTarget({ ...cart, ...changes }));

test("holds the trimmed names, which cannot be changed afterwards", () => {
  const target = parseTarget({ ...cart, namespace: " shop", name: "cart\n" });
  expect(target).toEqual(cart);
  expect(Object.isFrozen(target)).toBe(true);
});

test("refuses an empty namespace and an unknown property", () => {
  expect(() => parseTarget({ ...cart, namespace: "" })).toThrow("must not be empty");
  expect(() => parseTarget({ ...cart, subresource: "exec" })).toThrow("subresource");
});

test("an object's identity is its group, kind, namespace and name, and never its version", () => {
  expect(keyWith({ apiVersion: "apps/v1beta2" })).toBe(keyWith({}));
  const others = [
    { apiVersion: "v1" },
    { kind: "Job" },
    { namespace: "bank" },
    { namespace: undefined },
    { name: "b" },
  ];
  expect(new Set([{}, ...others].map(keyWith)).size).toBe(6);
});

test("an object with an empty namespace has none", () => {
  const node = { apiVersion: "v1", kind: "Node", metadata: { name: "a", namespace: "" } };
  expect(targetOfObject(node)).toStrictEqual({ apiVersion: "v1", kind: "Node", name: "a" });
});
