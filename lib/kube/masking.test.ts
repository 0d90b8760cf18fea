import fc from "fast-check";
import { expect, test } from "vitest";
import { isSecret, isSecretValue, mask, maskSecret } from "./masking";
import { lastAppliedAnnotation } from "./metadata";

function secretWith(keys: string[], value: string) {
  const data = Object.fromEntries(keys.map((key) => [key, value]));
  const annotations = {
    [lastAppliedAnnotation]: JSON.stringify({ data }),
    "objectset.rio.cattle.io/applied": value,
    "openshift.io/token-secret.value": value,
    "example.com/json": JSON.stringify({ stringData: data }),
    "example.com/nested": JSON.stringify({ manifest: JSON.stringify({ data }) }),
    "example.com/yaml": `data:\n  password: ${value}`,
    owner: "payments",
  };
  return { apiVersion: "v1", kind: "Secret", metadata: { name: "db", annotations }, data, stringData: data };
}

test("a masked Secret is the same whatever its values were", () => {
  fc.assert(
    fc.property(fc.array(fc.string(), { minLength: 1 }), fc.string(), fc.string(), (keys, one, other) => {
      expect(maskSecret(secretWith(keys, one))).toEqual(maskSecret(secretWith(keys, other)));
    }),
  );
});

test("keeps the keys and the other annotations, and leaves its input alone", () => {
  const secret = secretWith(["password"], "hunter2");
  expect(maskSecret(secret)).toMatchObject({
    data: { password: mask },
    metadata: { name: "db", annotations: { owner: "payments" } },
  });
  expect(secret).toEqual(secretWith(["password"], "hunter2"));
});

test("hides values that are in the wrong shape", () => {
  expect(maskSecret({ data: "hunter2", stringData: ["hunter2"] })).toEqual({ data: mask, stringData: mask });
  const nested = { metadata: { annotations: { copy: { data: { password: "hunter2" } } } } };
  expect(maskSecret(nested).metadata.annotations).toEqual({ copy: mask });
});

test("a field that holds all the annotations is hidden with them", () => {
  const { metadata } = secretWith(["password"], "hunter2");
  expect(isSecretValue(["metadata", "annotations"], metadata.annotations)).toBe(true);
  expect(isSecretValue(["metadata"], metadata)).toBe(true);
  expect(isSecretValue(["metadata", "annotations"], { owner: "payments" })).toBe(false);
  expect(isSecretValue(["metadata", "name"], "db")).toBe(false);
});

test("only the core group's Secret is one", () => {
  expect(["v1", "example.com/v1"].map((apiVersion) => isSecret({ apiVersion, kind: "Secret" }))).toEqual([true, false]);
});
