import type { Condition, Container, ContainerStatus, Pod, PodStatus } from "./objects";

type Transition = "start" | "complete" | "terminate" | "remove";

/**
 * What a kubelet would do next. A status that lists the spec's images is left alone, so that a test can write a
 * crash loop or an unready Pod of its own and have it stay.
 */
export function nextTransition({ metadata, spec, status }: Pod): Transition | undefined {
  const finished = status.phase === "Succeeded" || status.phase === "Failed";
  if (metadata.deletionTimestamp) {
    // The Job controller waits for a final phase before it replaces a Pod.
    if (!finished) return "terminate";
    return metadata.deletionGracePeriodSeconds === 0 ? undefined : "remove";
  }
  if (finished) return undefined;
  if (!reports(spec.containers, status.containerStatuses)) return "start";
  if (!reports(spec.initContainers, status.initContainerStatuses)) return "start";
  const ofJob = metadata.ownerReferences?.some(({ kind }) => kind === "Job");
  return ofJob && status.containerStatuses?.every(({ ready }) => ready) ? "complete" : undefined;
}

export function isBroken(image: string): boolean {
  return /:broken(@|$)/.test(image);
}

export function startedStatus(pod: Pod, now: string): PodStatus {
  let initialized = true;
  const start = (container: Container, previous: ContainerStatus[] | undefined): ContainerStatus => {
    if (!initialized) return waiting(container, { reason: "PodInitializing" });
    if (isBroken(container.image)) {
      return waiting(container, { reason: "ImagePullBackOff", message: `Back-off pulling image "${container.image}"` });
    }
    const unchanged = previous?.find(({ name, image }) => name === container.name && image === container.image);
    return unchanged?.state.running ? unchanged : running(container, now);
  };

  const initContainerStatuses = (pod.spec.initContainers ?? []).map((container) => {
    const status = start(container, pod.status.initContainerStatuses);
    initialized = !status.state.waiting;
    const isSidecar = container.restartPolicy === "Always";
    return initialized && !isSidecar ? { ...exited(status, now), ready: true } : status;
  });
  const containerStatuses = pod.spec.containers.map((container) => start(container, pod.status.containerStatuses));
  const ready = containerStatuses.every((status) => status.ready);

  return {
    phase: ready || pod.status.phase === "Running" ? "Running" : "Pending",
    startTime: pod.status.startTime ?? now,
    initContainerStatuses,
    containerStatuses,
    conditions: [
      condition(pod, "PodReadyToStartContainers", undefined, now),
      condition(pod, "Initialized", initialized ? undefined : "ContainersNotInitialized", now),
      condition(pod, "ContainersReady", ready ? undefined : "ContainersNotReady", now),
      condition(pod, "Ready", ready ? undefined : "ContainersNotReady", now),
    ],
  };
}

export function finishedStatus(pod: Pod, phase: "Succeeded" | "Failed", now: string): PodStatus {
  const end = (status: ContainerStatus): ContainerStatus => (status.state.running ? exited(status, now) : status);
  const reason = phase === "Succeeded" ? "PodCompleted" : "PodFailed";
  return {
    phase,
    initContainerStatuses: pod.status.initContainerStatuses?.map(end),
    containerStatuses: pod.status.containerStatuses?.map(end),
    conditions: [condition(pod, "ContainersReady", reason, now), condition(pod, "Ready", reason, now)],
  };
}

function reports(containers: Container[] = [], statuses: ContainerStatus[] = []): boolean {
  return containers.every(({ name, image }) =>
    statuses.some((status) => status.name === name && status.image === image),
  );
}

function waiting({ name, image }: Container, why: { reason: string; message?: string }): ContainerStatus {
  return { name, image, imageID: "", ready: false, started: false, restartCount: 0, state: { waiting: why } };
}

function running({ name, image }: Container, startedAt: string): ContainerStatus {
  return {
    name,
    image,
    imageID: image,
    ready: true,
    started: true,
    restartCount: 0,
    state: { running: { startedAt } },
  };
}

function exited(status: ContainerStatus, now: string): ContainerStatus {
  const startedAt = status.state.running?.startedAt ?? now;
  const terminated = { exitCode: 0, reason: "Completed", startedAt, finishedAt: now };
  return { ...status, ready: false, started: false, state: { terminated } };
}

/** True unless there is a reason why not. The null clears an earlier reason when the patch is merged. */
function condition(pod: Pod, type: string, whyNot: string | undefined, now: string): Condition {
  const status = whyNot ? "False" : "True";
  const same = pod.status.conditions?.find((previous) => previous.type === type && previous.status === status);
  return { type, status, reason: whyNot ?? null, lastTransitionTime: same?.lastTransitionTime ?? now };
}
