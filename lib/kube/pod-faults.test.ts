import { expect, test } from "vitest";
import { lastingFault, refusalInEvents } from "./pod-faults";

const pod = (born, revision, status = {}, metadata = {}) => ({
  metadata: {
    name: revision,
    creationTimestamp: new Date(born).toISOString(),
    labels: { "pod-template-hash": revision },
    ...metadata,
  },
  status,
});
const waiting = (reason, message?) => [{ state: { waiting: { reason, message } } }];
const unschedulable = (message?) => ({ conditions: [{ type: "PodScheduled", reason: "Unschedulable", message }] });
const crashing = { containerStatuses: waiting("CrashLoopBackOff") };

test.each([
  [crashing, "Pod a is in CrashLoopBackOff"],
  [{ initContainerStatuses: waiting("ErrImagePull", "not found") }, "Pod a is in ErrImagePull: not found"],
  [unschedulable("Insufficient cpu"), "Pod a fits on no node: Insufficient cpu"],
  [unschedulable(), "Pod a fits on no node"],
  [{ containerStatuses: waiting("ContainerCreating") }, undefined],
])("%j gives %j", (status, fault) => {
  expect(lastingFault([pod(1000, "a", status)], 5000)).toBe(fault);
});

test("overlooks a Pod that is young, terminating, or of an older revision", () => {
  expect(lastingFault([pod(6000, "a", crashing)], 5000)).toBeUndefined();
  expect(lastingFault([pod(1000, "a", crashing, { deletionTimestamp: "now" })], 5000)).toBeUndefined();
  expect(lastingFault([pod(1000, "old", crashing), pod(2000, "new")], 5000)).toBeUndefined();
  expect(lastingFault([pod(1000, "new", crashing), pod(2000, "new")], 5000)).toContain("CrashLoopBackOff");
});

test("an event of refusal counts if it has lasted and outlasted the write, until another Pod is made", () => {
  const at = (second) => new Date(second * 1000).toISOString();
  const events = [{ reason: "FailedCreate", message: "no quota", firstTimestamp: at(10), lastTimestamp: at(20) }];
  const madeAt = (second) => [{ metadata: { creationTimestamp: at(second) } }];
  expect(refusalInEvents(events, madeAt(15), 0, 10_000)).toBe("its Pods are refused: no quota");
  expect(refusalInEvents(events, madeAt(15), 0, 9000)).toBeUndefined();
  expect(refusalInEvents(events, madeAt(20), 0, 30_000)).toBeUndefined();
  expect(refusalInEvents(events, madeAt(15), 25_000, 30_000)).toContain("no quota");
  expect(refusalInEvents(events, madeAt(15), 26_000, 30_000)).toBeUndefined();
});
