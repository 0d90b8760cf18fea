import { hasStatus, STRATEGIC_PATCH, type ApiClient } from "@/sandbox/api-client";
import type { Reconciler } from "./follow";
import { NODES, type SimulatedNode } from "./nodes";
import type { Container, Pod } from "./objects";
import { PodAddresses } from "./pod-addresses";
import { finishedStatus, isBroken, nextTransition, startedStatus } from "./pod-status";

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

  async function start(pod: Pod, node: SimulatedNode, now: string): Promise<void> {
    const broken = [...(pod.spec.initContainers ?? []), ...pod.spec.containers].find(({ image }) => isBroken(image));
    // First, so that whoever sees the status also finds the Event.
    if (broken) await warnOfPull(client, pod, broken, now);
    const ip = addresses.assign(pod.metadata.uid, node.podNetwork);
    await report(pod, { ...startedStatus(pod, now), hostIP: node.address, podIP: ip, podIPs: [{ ip }] });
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
      if (transition === "start" && node) await start(pod, node, now);
      if (transition === "complete") await report(pod, finishedStatus(pod, "Succeeded", now));
      if (transition === "terminate") await report(pod, finishedStatus(pod, "Failed", now));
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

async function warnOfPull(client: ApiClient, pod: Pod, container: Container, now: string): Promise<void> {
  const { name, namespace, uid, generation } = pod.metadata;
  const event = {
    metadata: { name: `${uid}.${generation ?? 0}` },
    involvedObject: { apiVersion: "v1", kind: "Pod", namespace, name, uid },
    type: "Warning",
    reason: "Failed",
    message: `Failed to pull image "${container.image}": manifest unknown`,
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
