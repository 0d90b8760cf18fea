import { expect, test } from "vitest";
import { currentPods, faultOf, nodeOutlook, refusalInEvents, setupTrouble } from "./pod-faults";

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

const ended = (reason, exitCode, message?) => ({ terminated: { reason, exitCode, message } });
const backingOff = (lastState) => [{ name: "app", ...waiting("CrashLoopBackOff", "back-off 10s")[0], lastState }];

test.each([
  [crashing, "Pod a is in CrashLoopBackOff"],
  [
    { containerStatuses: backingOff(ended("Error", 3, "password=hunter2")) },
    "Pod a is in CrashLoopBackOff: its container app exited with code 3",
  ],
  [
    { initContainerStatuses: backingOff(ended("OOMKilled", 137)) },
    "Pod a is in CrashLoopBackOff: its container app ran out of memory (OOMKilled) at its limit of 64Mi",
  ],
  [
    { containerStatuses: [{ name: "other", state: ended("OOMKilled", 137) }] },
    "Pod a has stopped: its container other ran out of memory (OOMKilled) with no limit of its own",
  ],
  [
    { containerStatuses: [{ name: "app", state: ended("StartError", 128, "no such file") }] },
    "Pod a has stopped: its container app could not be started (StartError): no such file",
  ],
  [{ containerStatuses: waiting("RunContainerError", "not in $PATH") }, "Pod a is in RunContainerError: not in $PATH"],
  [{ initContainerStatuses: waiting("ErrImagePull", "not found") }, "Pod a is in ErrImagePull: not found"],
  [unschedulable("Insufficient cpu"), "Pod a fits on no node: Insufficient cpu"],
  [unschedulable(), "Pod a fits on no node"],
  [{ containerStatuses: waiting("ContainerCreating") }, undefined],
  [{ initContainerStatuses: [{ state: ended("Completed", 0) }] }, undefined],
])("%j gives %j", (status, fault) => {
  const spec = { containers: [{ name: "app", resources: { limits: { memory: "64Mi" } } }] };
  expect(faultOf({ ...pod(1000, "a", status), spec })).toBe(fault);
});

test("overlooks a Pod that is terminating, has ended, or is of an older revision", () => {
  const current = pod(2000, "new");
  const others = [
    pod(1000, "old"),
    pod(3000, "new", {}, { deletionTimestamp: "now" }),
    pod(1500, "new", { phase: "Failed" }),
  ];
  expect(currentPods([...others, current])).toEqual([current]);
});

const event = (second, reason, message = "") => ({
  reason,
  message,
  lastTimestamp: new Date(second * 1000).toISOString(),
});

test.each([
  [[event(1, "FailedScheduling", "0/3 nodes are available")], undefined],
  [[event(1, "TriggeredScaleUp"), event(2, "FailedScheduling", "0/3 nodes are available")], true],
  [[event(2, "Nominated"), event(1, "FailedScheduling", "Failed to schedule pod, limits")], true],
  [[event(1, "Nominated"), event(2, "FailedScheduling", "Failed to schedule pod, limits")], false],
  [[event(1, "TriggeredScaleUp"), event(1, "NotTriggerScaleUp")], true],
  [[event(1, "TriggeredScaleUp"), event(2, "FailedScaleUp")], false],
  [[event(1, "NotTriggerScaleUp")], false],
])("by %j, that a node is coming is %j", (events, coming) => {
  expect(nodeOutlook(events)?.coming).toBe(coming);
});

test("a volume's missing source lasts until the image is pulled, and other trouble with a volume may pass", () => {
  const missing = event(1, "FailedMount", 'MountVolume.SetUp failed for volume "v" : configmap "settings" not found');
  const troubleIn = (...events) => setupTrouble(pod(0, "a"), events);
  expect(troubleIn(missing)).toEqual({ lasts: true, detail: expect.stringContaining('"settings" not found') });
  expect(troubleIn(missing, event(2, "Pulling"))).toBeUndefined();
  expect(troubleIn(event(1, "FailedAttachVolume", "Multi-Attach error"))).toMatchObject({ lasts: false });
});

test("an event of refusal counts if it has lasted and outlasted the write, until another Pod is made", () => {
  const at = (second) => new Date(second * 1000).toISOString();
  const events = [{ reason: "FailedCreate", message: "no quota", firstTimestamp: at(10), lastTimestamp: at(20) }];
  const madeAt = (second) => [{ metadata: { creationTimestamp: at(second) } }];
  expect(refusalInEvents(events, madeAt(15), 0, 10_000)).toBe("its Pods are refused: no quota");
  expect(refusalInEvents(events, madeAt(15), 0, 9000)).toBeUndefined();
  expect(refusalInEvents(events, madeAt(20), 0, 30_000)).toBeUndefined();
  expect(refusalInEvents(events, madeAt(15), 20_000, 30_000)).toContain("no quota");
  expect(refusalInEvents(events, madeAt(15), 21_000, 30_000)).toBeUndefined();
});
