import fc from "fast-check";
import { expect, test } from "vitest";
import { hostileSegment } from "@/testing/hostile-text";
import { parseReadPath } from "./read-path";

const core = { group: "", version: "v1" };

test.each([
  ["version", { discovery: ["version"] }],
  ["apis/apps/v1", { discovery: ["apis", "apps", "v1"] }],
  ["api/v1/pods", { ...core, plural: "pods" }],
  ["api/v1/namespaces/shop", { ...core, plural: "namespaces", name: "shop" }],
  ["api/v1/namespaces/shop/status", { ...core, plural: "namespaces", name: "shop", subresource: "status" }],
  ["apis/g/v1/namespaces/shop/status", { group: "g", version: "v1", namespace: "shop", plural: "status" }],
  ["api/v1/namespaces/shop/pods/a%3Ab", { ...core, namespace: "shop", plural: "pods", name: "a:b" }],
  ["api/v1/nodes/a/status/proxy", { ...core, plural: "nodes", name: "a", subresource: "status/proxy" }],
])("reads %s", (path, expected) => {
  expect(parseReadPath(path)).toEqual(expected);
});

test.each([
  "",
  "metrics",
  "version/x",
  "api/v1/pods/",
  "api//v1",
  "api/v1/namespaces/shop/../bank/pods",
  "api/v1/namespaces/shop/pods/%2e%2e",
  "api/v1/namespaces/shop/pods/%252e",
  "api/v1/namespaces/shop/pods/a%2Fexec",
  "api/v1/namespaces/shop/pods/%20a",
  "api/v1/namespaces/shop/pods/%zz",
  "api/v1/namespaces/Shop/pods",
])("refuses %j", (path) => {
  expect(parseReadPath(path)).toHaveProperty("fault");
});

test("an encoded name is refused or read as itself", () => {
  fc.assert(
    fc.property(hostileSegment, (text) => {
      const name = text.toWellFormed();
      const read = parseReadPath(`api/v1/namespaces/shop/pods/${encodeURIComponent(name)}`);
      if (!("fault" in read)) expect(read).toEqual({ ...core, namespace: "shop", plural: "pods", name });
    }),
  );
});

test("whatever follows a namespace, it is never taken for a discovery document or another namespace", () => {
  fc.assert(
    fc.property(fc.array(hostileSegment, { minLength: 1, maxLength: 3 }), (tail) => {
      const read = parseReadPath(`api/v1/namespaces/shop/${tail.join("/")}`);
      return "fault" in read || read.namespace === "shop";
    }),
  );
});
