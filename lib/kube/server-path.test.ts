import fc from "fast-check";
import { expect, test } from "vitest";
import { printFieldPath, valueAt, withField } from "./field-path";
import { resolveServerPath } from "./server-path";

const object = {
  metadata: { labels: { app: "a", "app.kubernetes.io/name": "b" } },
  spec: { containers: [{ name: "app", ports: [{ containerPort: 53, protocol: "UDP", name: "dns" }] }] },
  both: { "a.b": 1, a: { b: 2 } },
};

test.for([
  [".metadata.labels.app", "metadata.labels.app"],
  [".metadata.labels.app.kubernetes.io/name", 'metadata.labels."app.kubernetes.io/name"'],
  [
    '.spec.containers[name="app"].ports[containerPort=53,protocol="UDP"].name',
    "spec.containers[name: app].ports[containerPort: 53, protocol: UDP].name",
  ],
  [".data", "data"],
  [".both.a.b", undefined],
  ['.spec.containers[name="other"].image', undefined],
  ['.metadata.finalizers[="x"]', undefined],
])("reads %s", ([text, printed]) => {
  const path = resolveServerPath(text, object);
  expect(path && printFieldPath(path)).toBe(printed);
});

test("finds any key that withField set, which leaves its input alone", () => {
  const key = fc.oneof(fc.constantFrom("__proto__", "a.b/c", "constructor"), fc.stringMatching(/^[a-z][\w./-]{0,8}$/));
  fc.assert(
    fc.property(fc.array(key, { minLength: 1, maxLength: 4 }), (path) => {
      const empty = Object.freeze({});
      const made = withField(empty, path, 1);
      expect(valueAt(made, path)).toBe(1);
      expect(resolveServerPath(`.${path.join(".")}`, made)).toEqual(path);
      expect(valueAt(withField(made, path, undefined), path)).toBeUndefined();
    }),
  );
});
