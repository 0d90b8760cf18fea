import fc from "fast-check";
import { expect, test } from "vitest";
import { doubtAboutImage, doubtAboutQuantity } from "./implausible-values";

test.each([
  ["memory", "256", "256 bytes"],
  ["memory", 256, "256 bytes"],
  ["memory", "256m", "256Mi"],
  ["memory", "1k", "1000 bytes"],
  ["memory", "2Mi", "2Gi"],
  ["ephemeral-storage", "10", "10 bytes"],
  ["requests.storage", "500m", "500Mi"],
  ["cpu", "500", "500m"],
  ["cpu", "500Mi", "500m"],
])("doubts a limit of %s of %j", (resource, quantity, words) => {
  expect(doubtAboutQuantity(resource, quantity, true)).toContain(words);
});

test.each([
  ["memory", "256Mi"],
  ["memory", "268435456"],
  ["memory", "1181116006400m"],
  ["memory", "0"],
  ["cpu", "64"],
  ["cpu", "500m"],
  ["nvidia.com/gpu", "1"],
  ["volcano.sh/vgpu-memory", "3000"],
])("believes a limit of %s of %j", (resource, quantity) => {
  expect(doubtAboutQuantity(resource, quantity, true)).toBeUndefined();
});

test.each(["1.9.0", "v2", "1.27-alpine", "latest", "3f9c2ab", "sha-3f9c2ab", `sha256:${"a".repeat(64)}`])(
  "takes %s for a tag",
  (image) => {
    expect(doubtAboutImage(image)).toContain("a tag with no repository");
  },
);

test.each([
  ":1.9.0",
  "app:",
  "App:1",
  "https://registry.example.com/app",
  "app:1:2",
  "app 1",
  "${IMAGE}",
  "app@sha256:abc",
])("finds that %s cannot be pulled", (image) => {
  expect(doubtAboutImage(image)).toContain("No node can pull that");
});

test("believes every image that has a name", () => {
  const part = (...choices) => fc.constantFrom(...choices);
  const parts = fc.tuple(
    part("", "library/", "localhost:5000/", "Registry.example.com/a/b/", "[::1]:5000/"),
    part("nginx", "3proxy", "my_app.v2", "facade", "auto"),
    part("", ":1.9.0", ":V1_rc-1"),
    part("", `@sha256:${"0a".repeat(32)}`),
  );
  fc.assert(fc.property(parts, (image) => doubtAboutImage(image.join("")) === undefined));
});
