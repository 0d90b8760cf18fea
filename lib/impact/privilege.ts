import { isClusterError } from "@/lib/cluster/error";
import { dig, jsonEqual, objectAt, objectsAt, textAt, type JsonObject } from "@/lib/kube/json";
import { controllerOf } from "@/lib/kube/metadata";
import { containersOf } from "@/lib/kube/pod-resources";
import { podSpecOf } from "@/lib/kube/pod-template";
import { describeTarget, isKind, targetSchema } from "@/lib/kube/target";
import type { Finding } from "@/lib/plan/finding";
import { writingSteps, type Step } from "@/lib/plan/plan";
import type { Check, Inquiry } from "./check";
import { gather } from "./gather";

const hostNamespaces = { hostNetwork: "network", hostPID: "processes", hostIPC: "shared memory" };

function hostAccessOf(object: JsonObject | undefined): string[] {
  // Custom workloads keep their template where a Deployment does.
  const spec = (object && podSpecOf(object)) ?? objectAt(object, "spec", "template", "spec");
  const containers = containersOf(spec);
  const isPrivileged = (container: JsonObject): boolean =>
    dig(container, "securityContext", "privileged") === true ||
    [container, spec].some((holder) => dig(holder, "securityContext", "windowsOptions", "hostProcess") === true);
  const mounts = containers.flatMap((container) => objectsAt(container, "volumeMounts"));
  return [
    ...containers.filter(isPrivileged).map(({ name }) => `the privileged container ${name}`),
    ...Object.entries(hostNamespaces).flatMap(([field, what]) =>
      spec[field] === true ? `the node's ${what} (${field})` : [],
    ),
    ...objectsAt(spec, "volumes").flatMap((volume) => {
      const path = textAt(volume, "hostPath", "path");
      if (path === undefined) return [];
      const isWritable = mounts.some(({ name, readOnly }) => name === volume.name && readOnly !== true);
      return [`the node's path ${path}`, ...(isWritable ? [`write access to ${path}`] : [])];
    }),
  ];
}

function exposureOf(service: JsonObject | undefined): string[] {
  const type = textAt(service, "spec", "type");
  const ports = objectsAt(service, "spec", "ports").map(({ port, protocol }) => `${port}/${protocol ?? "TCP"}`);
  const onNodes = ports.map((port) => `${port} on every node`);
  if (type !== "LoadBalancer") return type === "NodePort" ? onNodes : [];
  const balanced = ports.map((port) => `${port} through a load balancer`);
  return dig(service, "spec", "allocateLoadBalancerNodePorts") === false ? balanced : [...balanced, ...onNodes];
}

/** A Job that is its CronJob's template, run now, gets nothing that the schedule would not give it. */
async function isScheduledAnyway({ reads }: Inquiry, { target, after }: Step): Promise<boolean> {
  const owner = controllerOf(after);
  const cronJob = targetSchema.safeParse({ ...target, kind: "CronJob", name: owner?.name }).data;
  if (!after || !isKind(target, "batch", "Job") || owner?.kind !== "CronJob" || !cronJob) return false;
  const live = await reads
    .get(cronJob)
    .catch((error: unknown) => (isClusterError(error) ? undefined : Promise.reject(error)));
  return live !== undefined && jsonEqual(podSpecOf(live), podSpecOf(after));
}

async function judge(inquiry: Inquiry, step: Step): Promise<Finding[]> {
  const { target, before, after } = step;
  const isService = isKind(target, "", "Service");
  const privilegesOf = isService ? exposureOf : hostAccessOf;
  const had = privilegesOf(before);
  const gained = privilegesOf(after).filter((privilege) => !had.includes(privilege));
  if (gained.length === 0 || (await isScheduledAnyway(inquiry, step))) return [];
  const message = isService
    ? `${describeTarget(target)} opens to traffic from outside the cluster: port ${gained.join(", ")}. Make sure that it is meant to be reached from there.`
    : `${describeTarget(target)} gains ${gained.join(", ")}. That reaches past the container to the node, so make sure that it is needed and that the image is trusted.`;
  return [{ code: "privilege-escalation", severity: "warning", target, message }];
}

/** It decides whether an admin has to approve, so no failed read can take a finding away. */
export const privilegeCheck: Check = {
  question: "whether Pods or Services gain privileges",
  run: (inquiry) => gather(writingSteps(inquiry), (step) => judge(inquiry, step)),
};
