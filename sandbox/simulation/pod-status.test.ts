import { expect, test } from "vitest";
import type { Pod } from "./objects";
import { findObstacles, isBroken } from "./obstacles";
import { nextTransition, startedStatus } from "./pod-status";

/** These Pods refer to nothing, so no client is needed. */
async function started(spec: Pod["spec"]): Promise<Pod> {
  const pod = { metadata: { name: "web", uid: "1", resourceVersion: "1" }, spec, status: {} };
  return { ...pod, status: startedStatus(pod, await findObstacles(undefined, pod), "2026-01-01T00:00:00Z") };
}

const containers = [{ name: "app", image: "app:1" }];

test.each([
  ["app:broken", true],
  ["registry.example.com:5000/app:broken@sha256:abc", true],
  ["broken", false],
  ["broken:1", false],
  ["app:unbroken", false],
  ["app:broken-fixed", false],
])("%s counts as broken: %s", (image, expected) => {
  expect(isBroken(image)).toBe(expected);
});

test("init containers finish, and sidecars keep running", async () => {
  const initContainers = [
    { name: "migrate", image: "migrate:1" },
    { name: "proxy", image: "proxy:1", restartPolicy: "Always" },
  ];
  const { status } = await started({ initContainers, containers });
  expect(status.initContainerStatuses?.map(({ state }) => Object.keys(state))).toEqual([["terminated"], ["running"]]);
  expect(status.phase).toBe("Running");
});

test("a broken init container holds up all that follows it", async () => {
  const pod = await started({ initContainers: [{ name: "migrate", image: "migrate:broken" }], containers });
  expect(pod.status).toMatchObject({
    phase: "Pending",
    initContainerStatuses: [{ state: { waiting: { reason: "ImagePullBackOff" } } }],
    containerStatuses: [{ state: { waiting: { reason: "PodInitializing" } } }],
  });
  expect(nextTransition(pod)).toBeUndefined();
});

test("a Job's Pod completes, unless its image is broken", async () => {
  const ofJob = (pod: Pod) => ({ ...pod, metadata: { ...pod.metadata, ownerReferences: [{ kind: "Job" }] } });
  expect(nextTransition(await started({ containers }))).toBeUndefined();
  expect(nextTransition(ofJob(await started({ containers })))).toBe("complete");
  expect(nextTransition(ofJob(await started({ containers: [{ name: "app", image: "app:broken" }] })))).toBeUndefined();
});

test("a crash loop written by somebody else stays", async () => {
  const pod = await started({ containers });
  Object.assign(pod.status.containerStatuses![0]!, {
    ready: false,
    state: { waiting: { reason: "CrashLoopBackOff" } },
  });
  expect(nextTransition(pod)).toBeUndefined();
});
