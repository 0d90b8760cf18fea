import { expect, test } from "vitest";
import { paceOf, workloadOfPod } from "./workload";

const rolling = (rollingUpdate) => ({ strategy: { rollingUpdate }, updateStrategy: { rollingUpdate } });

test.each([
  ["Deployment", 1, {}, 1, 0],
  ["Deployment", 7, {}, 7, 1],
  ["Deployment", 2, rolling({ maxSurge: 0, maxUnavailable: "10%" }), 2, 1],
  ["Deployment", 2, rolling({ maxUnavailable: 5 }), 2, 2],
  ["Deployment", 2, { paused: true }, 0, 0],
  ["StatefulSet", 5, rolling({ partition: 3 }), 2, 1],
  ["StatefulSet", 1, rolling({ partition: 3 }), 0, 0],
  ["DaemonSet", 11, rolling({ maxUnavailable: "10%" }), 11, 2],
  ["DaemonSet", 3, rolling({ maxSurge: 1, maxUnavailable: 0 }), 3, 0],
])("a %s of %i with %j restarts %i, %i at a time", (kind, replicas, spec, restarted, unavailable) => {
  const workload = { kind, spec: { replicas, ...spec }, status: { desiredNumberScheduled: replicas } };
  expect(paceOf(workload)).toMatchObject({ restarted, unavailable });
});

test.each([
  [{ kind: "ReplicaSet", name: "web-abc" }, "Deployment web"],
  [{ kind: "ReplicaSet", name: "bare" }, "ReplicaSet bare"],
  [{ kind: "Node", name: "one" }, "Pod pod"],
  [{ kind: "StatefulSet", name: ".." }, "Pod pod"],
])("a Pod of %j belongs to %s", (owner, expected) => {
  const ownerReferences = [{ apiVersion: "apps/v1", controller: true, ...owner }];
  const metadata = { name: "pod", namespace: "shop", labels: { "pod-template-hash": "abc" }, ownerReferences };
  const { kind, name } = workloadOfPod({ apiVersion: "v1", kind: "Pod", metadata });
  expect(`${kind} ${name}`).toBe(expected);
});
