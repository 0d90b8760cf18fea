import fc from "fast-check";
import { expect, test } from "vitest";
import { healthOf } from "./object";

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
  ["a finished Deployment", "healthy", workload("Deployment")],
  ["a Deployment scaled to zero", "healthy", object("apps/v1", "Deployment", { replicas: 0 }, {})],
  ["a Deployment with no status yet", "progressing", workload("Deployment", { observedGeneration: undefined })],
  ["a Deployment being deleted", "progressing", workload("Deployment", {}, {}, { deletionTimestamp: "now" })],
  ["a paused Deployment", "suspended", workload("Deployment", { updatedReplicas: 0 }, { paused: true })],
  ["a Deployment past its deadline", "degraded", workload("Deployment", timedOut)],
  ["an earlier generation's failure", "progressing", workload("Deployment", { ...timedOut, observedGeneration: 1 })],
  ["a StatefulSet half rolled out", "progressing", workload("StatefulSet", { updatedReplicas: 1 })],
  ["a StatefulSet at its partition", "healthy", workload("StatefulSet", { updatedReplicas: 1 }, partition)],
  ["a StatefulSet short of its partition", "progressing", workload("StatefulSet", { updatedReplicas: 0 }, partition)],
  ["a StatefulSet with OnDelete", "healthy", workload("StatefulSet", { updatedReplicas: 0 }, onDelete)],
  ["a DaemonSet half rolled out", "progressing", workload("DaemonSet", daemons)],
  ["a DaemonSet with OnDelete", "healthy", workload("DaemonSet", daemons, onDelete)],
  ["a ReplicaSet short of Pods", "progressing", workload("ReplicaSet", { availableReplicas: 2 })],
  ["a running Job", "progressing", object("batch/v1", "Job", {}, {})],
  ["a complete Job", "healthy", object("batch/v1", "Job", {}, condition("Complete"))],
  ["a failed Job", "degraded", object("batch/v1", "Job", {}, condition("Failed"))],
  ["a Pod that is not ready", "progressing", object("v1", "Pod", {}, { phase: "Running" })],
  ["a Node that is not ready", "degraded", object("v1", "Node", {}, condition("Ready", "False"))],
  ["a custom kind named Deployment", "unknown", object("example.com/v1", "Deployment", { replicas: 3 }, {})],
  ["a custom kind that is not ready", "progressing", object("example.com/v1", "A", {}, condition("Ready", "Unknown"))],
  ["a stalled custom kind", "degraded", object("example.com/v1", "A", {}, condition("Stalled"))],
  ["an object with no status", "healthy", { apiVersion: "v1", kind: "ConfigMap", metadata: { generation: 4 } }],
])("%s is %s", (_what, state, given) => {
  expect(healthOf(given).health).toBe(state);
});

test("a Deployment is healthy only when just the wanted Pods exist, all new and available", () => {
  const few = fc.nat(2);
  fc.assert(
    fc.property(few, few, few, few, (wanted, replicas, updated, available) => {
      const [updatedReplicas, availableReplicas] = [Math.min(updated, replicas), Math.min(available, replicas)];
      const status = { replicas, updatedReplicas, availableReplicas };
      const { health: state } = healthOf(workload("Deployment", status, { replicas: wanted }));
      expect(state === "healthy").toBe(Object.values(status).every((count) => count === wanted));
    }),
  );
});
