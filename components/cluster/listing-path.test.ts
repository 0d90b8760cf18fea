import { expect, test } from "vitest";
import { listingPath } from "./listing-path";

test("leads to the tab that lists an object's kind, and nowhere for a custom kind of the same name", () => {
  const path = (apiVersion, kind) => listingPath("prod", { apiVersion, kind, namespace: "shop", name: "web" });
  expect(path("apps/v1", "Deployment")).toBe("/cluster?cluster=prod&tab=workloads&namespace=shop&q=web");
  expect(path("v1", "Pod")).toContain("tab=pods");
  expect(path("v1", "Service")).toContain("tab=configuration");
  expect(path("serving.knative.dev/v1", "Service")).toBeUndefined();
});
