import fc from "fast-check";
import { expect, test } from "vitest";
import { rolloutOf } from "./rollout";

const object = (apiVersion, kind, spec, status, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { generation: 2, ...metadata },
  spec,
  status: { observedGeneration: 2, ...status },
});
const three = { replicas: 3, updatedReplicas: 3, availableReplicas: 3, readyReplicas: 3 };
const workload = (kind, status = {}, spec = {}, metadata = {}) =>
  object("apps/v1", kind, { replicas: 3, ...spec }, { ...three, ...status }, metadata);
const condition = (type, status = "True", reason?) => ({ conditions: [{ type, status, reason }] });
const daemons = { desiredNumberScheduled: 3, numberAvailable: 3, updatedNumberScheduled: 1 };
const onDelete = { updateStrategy: { type: "OnDelete" } };
const partition = { updateStrategy: { rollingUpdate: { partition: 2 } } };
const timedOut = condition("Progressing", "False", "ProgressDeadlineExceeded");

test.each([
  ["a finished Deployment", "current", workload("Deployment")],
  ["a Deployment scaled to zero", "current", object("apps/v1", "Deployment", { replicas: 0 }, {})],
  ["a Deployment with no status yet", "in-progress", workload("Deployment", { observedGeneration: undefined })],
  ["a Deployment being deleted", "in-progress", workload("Deployment", {}, {}, { deletionTimestamp: "now" })],
  ["a paused Deployment", "current", workload("Deployment", { updatedReplicas: 0 }, { paused: true })],
  ["a Deployment past its deadline", "failed", workload("Deployment", timedOut)],
  ["an earlier generation's failure", "in-progress", workload("Deployment", { ...timedOut, observedGeneration: 1 })],
  ["a StatefulSet half rolled out", "in-progress", workload("StatefulSet", { updatedReplicas: 1 })],
  ["a StatefulSet at its partition", "current", workload("StatefulSet", { updatedReplicas: 1 }, partition)],
  ["a StatefulSet short of its partition", "in-progress", workload("StatefulSet", { updatedReplicas: 0 }, partition)],
  ["a StatefulSet with OnDelete", "current", workload("StatefulSet", { updatedReplicas: 0 }, onDelete)],
  ["a DaemonSet half rolled out", "in-progress", workload("DaemonSet", daemons)],
  ["a DaemonSet with OnDelete", "current", workload("DaemonSet", daemons, onDelete)],
  ["a ReplicaSet short of Pods", "in-progress", workload("ReplicaSet", { availableReplicas: 2 })],
  ["a running Job", "in-progress", object("batch/v1", "Job", {}, {})],
  ["a complete Job", "current", object("batch/v1", "Job", {}, condition("Complete"))],
  ["a failed Job", "failed", object("batch/v1", "Job", {}, condition("Failed"))],
  ["a Pod that is not ready", "in-progress", object("v1", "Pod", {}, { phase: "Running" })],
  ["a Node that is not ready", "current", object("v1", "Node", {}, condition("Ready", "False"))],
  ["a custom kind named Deployment", "current", object("example.com/v1", "Deployment", { replicas: 3 }, {})],
  ["a custom kind that is not ready", "in-progress", object("example.com/v1", "A", {}, condition("Ready", "Unknown"))],
  ["a stalled custom kind", "failed", object("example.com/v1", "A", {}, condition("Stalled"))],
  ["an object with no status", "current", { apiVersion: "v1", kind: "ConfigMap", metadata: { generation: 4 } }],
])("%s is %s", (_what, state, given) => {
  expect(rolloutOf(given).state).toBe(state);
});

test("a Deployment is current only when just the wanted Pods exist, all new and available", () => {
  const few = fc.nat(2);
  fc.assert(
    fc.property(few, few, few, few, (wanted, replicas, updated, available) => {
      const [updatedReplicas, availableReplicas] = [Math.min(updated, replicas), Math.min(available, replicas)];
      const status = { replicas, updatedReplicas, availableReplicas };
      const { state } = rolloutOf(workload("Deployment", status, { replicas: wanted }));
      expect(state === "current").toBe(Object.values(status).every((count) => count === wanted));
    }),
  );
});
