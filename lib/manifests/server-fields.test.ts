import { expect, test } from "vitest";
import { lastAppliedAnnotation } from "@/lib/kube/metadata";
import { asWritten } from "./server-fields";

const core = (kind: string, metadata: object, spec: object = {}) => ({
  apiVersion: "v1",
  kind,
  metadata: { name: "a", ...metadata },
  spec,
});
const ownerReferences = [{ kind: "Deployment", name: "a", uid: "2" }];
const address = { clusterIP: "10.0.0.9", clusterIPs: ["10.0.0.9"], type: "ClusterIP" };

test("an export loses what the cluster gave it", () => {
  const metadata = { uid: "1", resourceVersion: "5", deletionTimestamp: "2026-01-01T00:00:00Z", ownerReferences };
  expect(asWritten({ ...core("Service", metadata, address), status: {} })).toEqual(
    core("Service", {}, { type: "ClusterIP" }),
  );
});

test("a written address and owner stay", () => {
  const service = core("Service", { ownerReferences }, address);
  expect(asWritten(service)).toEqual(service);
});

test.each([
  { annotations: { [lastAppliedAnnotation]: '{"spec":{"clusterIP":"10.0.0.9"}}' } },
  { managedFields: [{ fieldsV1: { "f:spec": { "f:clusterIP": {} } } }] },
])("an export keeps an address that someone chose: %j", (evidence) => {
  expect(asWritten(core("Service", { uid: "1", ...evidence }, address))).toEqual(core("Service", {}, address));
});

test("a claim loses the volume that it was matched with, and keeps one that it asked for", () => {
  const claim = (annotation: string) =>
    asWritten(
      core("PersistentVolumeClaim", { uid: "1", annotations: { [annotation]: "yes" } }, { volumeName: "v", a: 1 }),
    );
  expect(claim("pv.kubernetes.io/bound-by-controller")).toEqual(core("PersistentVolumeClaim", {}, { a: 1 }));
  expect(claim("pv.kubernetes.io/bind-completed").spec).toEqual({ volumeName: "v", a: 1 });
});

test("a Job keeps a selector of its own", () => {
  const spec = { manualSelector: true, selector: { matchLabels: { "controller-uid": "1" } } };
  expect(asWritten({ ...core("Job", { uid: "1" }, spec), apiVersion: "batch/v1" }).spec).toEqual(spec);
});

test("an empty namespace is none", () => {
  expect(asWritten(core("Pod", { namespace: "" })).metadata).toEqual({ name: "a" });
});
