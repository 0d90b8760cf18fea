import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { hasStatus, STRATEGIC_PATCH, type ApiClient } from "@/sandbox/api-client";
import type { Reconciler } from "./follow";
import { NODES, type SimulatedNode } from "./nodes";
import type { Pod, PodStatus } from "./objects";
import { findObstacles, type Warning } from "./obstacles";
import { PodAddresses } from "./pod-addresses";
import { containerStatusesOf, finishedStatus, gatedStatus, nextTransition, startedStatus } from "./pod-status";
import type { Outcome } from "./work-queue";

/** Reports for the Pods of all simulated nodes what a kubelet would. No container runs. */
export function kubelet(client: ApiClient): Reconciler<Pod> {
  const addresses = new PodAddresses();

  // The resourceVersion keeps a late write off a Pod that has changed, or off its successor of the same name.
  const report = (pod: Pod, status: object): Promise<unknown> =>
    client.call("PATCH", `${pathOf(pod)}/status`, {
      body: {
        metadata: { resourceVersion: pod.metadata.resourceVersion },
        status: { ...status, observedGeneration: pod.metadata.generation },
      },
      contentType: STRATEGIC_PATCH,
    });

  async function start(pod: Pod, node: SimulatedNode, now: string): Promise<Outcome> {
    const obstacles = await findObstacles(client, pod);
    const status = startedStatus(pod, obstacles, now);
    const isMounted = obstacles.mounts.length === 0;
    const waits = (of: PodStatus): unknown[] => containerStatusesOf(of).map(({ state }) => state.waiting);
    const isAsBefore = isDeepStrictEqual(waits(status), waits(pod.status)) && isMounted === Boolean(pod.status.podIP);
    if (nextTransition(pod) === "retry" && isAsBefore) return "later";

    // A container's obstacle shows only once its turn has come.
    const met = containerStatusesOf(status).flatMap(({ name, state }) => {
      const obstacle = obstacles.containers.get(name);
      return obstacle && obstacle.waiting === state.waiting ? [obstacle.warning] : [];
    });
    // First, so that whoever sees the status also finds the Events.
    for (const warning of [...obstacles.mounts, ...met]) await warn(client, pod, warning, now);
    const ip = isMounted ? addresses.assign(pod.metadata.uid, node.podNetwork) : undefined;
    const hostIPs = [{ ip: node.address }];
    await report(pod, { ...status, hostIP: node.address, hostIPs, podIP: ip, podIPs: ip && [{ ip }] });
  }

  return {
    collection: "/api/v1/pods",
    delayMs: 300,
    observe({ type, object: { metadata, status } }) {
      if (type === "DELETED") addresses.release(metadata.uid);
      else if (status.podIP) addresses.hold(metadata.uid, status.podIP);
    },
    needsWork: (pod) => nodeOf(pod) !== undefined && nextTransition(pod) !== undefined,
    async reconcile(pod) {
      const now = new Date().toISOString();
      const node = nodeOf(pod);
      const transition = nextTransition(pod);
      if ((transition === "start" || transition === "retry") && node) return start(pod, node, now);
      if (transition === "gate") await report(pod, gatedStatus(pod, now));
      if (transition === "complete" || transition === "terminate") await report(pod, finishedStatus(pod, now));
      if (transition === "terminate" || transition === "remove") {
        const body = { gracePeriodSeconds: 0, preconditions: { uid: pod.metadata.uid } };
        await client.call("DELETE", pathOf(pod), { body });
      }
    },
  };
}

function nodeOf(pod: Pod): SimulatedNode | undefined {
  return NODES.find(({ name }) => name === pod.spec.nodeName);
}

function pathOf({ metadata }: Pod): string {
  return `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`;
}

async function warn(client: ApiClient, pod: Pod, { reason, message }: Warning, now: string): Promise<void> {
  const { name, namespace, uid } = pod.metadata;
  const event = {
    metadata: { name: `${uid}.${hash("sha256", message).slice(0, 16)}` },
    involvedObject: { apiVersion: "v1", kind: "Pod", namespace, name, uid },
    type: "Warning",
    reason,
    message,
    source: { component: "kubelet", host: pod.spec.nodeName },
    count: 1,
    firstTimestamp: now,
    lastTimestamp: now,
  };
  try {
    await client.createIfAbsent(`/api/v1/namespaces/${namespace}/events`, event);
  } catch (error) {
    // A quota or a terminating namespace can refuse the Event, which must not hold up the status.
    if (!hasStatus(error, 403)) throw error;
  }
}
