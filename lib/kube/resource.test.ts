import { expect, test } from "vitest";
import { resourcesNamed } from "./resource";

const served = [
  ["", "v1", "Service", "services", "svc"],
  ["apps", "v1", "Deployment", "deployments", "deploy"],
  ["autoscaling", "v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers", "hpa"],
  ["autoscaling", "v1", "HorizontalPodAutoscaler", "horizontalpodautoscalers", "hpa"],
  ["example.com", "v1", "Service", "services", "deployment"],
].map(([group, version, kind, plural, short]) => ({ group, version, kind, plural, singular: "", shortNames: [short] }));

test.each([
  ["DEPLOY", ["apps/v1"]],
  ["deployment", ["apps/v1"]],
  ["deployments.v1.apps", ["apps/v1"]],
  ["hpa", ["autoscaling/v2"]],
  ["hpa.v1.autoscaling", ["autoscaling/v1"]],
  ["services", ["/v1", "example.com/v1"]],
  ["services.", ["/v1"]],
  ["Service.example.com", ["example.com/v1"]],
  ["deployments.batch", []],
  ["deploys", []],
])("%s means %j", (word, expected) => {
  expect(resourcesNamed(served, word).map(({ group, version }) => `${group}/${version}`)).toEqual(expected);
});

test("a word with nothing before its dot means no kind, even one that lists no singular", () => {
  expect([".apps", "."].flatMap((word) => resourcesNamed(served, word))).toEqual([]);
});
