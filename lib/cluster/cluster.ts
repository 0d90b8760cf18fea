import { targetOf, type ApiResource } from "@/lib/kube/resource";
import { groupOf, splitApiVersion, type Target, type Typed } from "@/lib/kube/target";
import { requireUp, type Discovery } from "./discovery";
import { ClusterError } from "./error";
import type { Transport } from "./transport";

export type Cluster = {
  name: string;
  transport: Transport;
  discovery: Discovery;
  /** The change on whose behalf requests are sent. */
  changeId?: string;
  /** Requests go only to the cluster with this identity. `boundTo` sets it. */
  identity?: string;
};

export function findResource({ discovery }: Cluster, { apiVersion, kind }: Typed): Promise<ApiResource | undefined> {
  const { group, version } = splitApiVersion(apiVersion);
  return discovery.find(({ resources }) =>
    resources.find((resource) => resource.kind === kind && resource.version === version && resource.group === group),
  );
}

/** A kind that is not served holds no objects, so that is a 404 like any other. One that is only down is not. */
export async function resourceOf(cluster: Cluster, typed: Typed): Promise<ApiResource> {
  const resource = await findResource(cluster, typed);
  if (resource) return resource;
  requireUp(cluster.name, await cluster.discovery.catalog(), (down) => down === typed.apiVersion);
  const message = `The cluster ${cluster.name} does not serve ${typed.kind} in ${typed.apiVersion}.`;
  throw new ClusterError("cluster-error", message, 404);
}

/** The same object under a version that is served today. Undefined if its kind is gone, and so the object too. */
export async function underServedVersion(cluster: Cluster, target: Target): Promise<Target | undefined> {
  const group = groupOf(target);
  const { version } = splitApiVersion(target.apiVersion);
  const ofKind = await cluster.discovery.find(({ resources }) => {
    const found = resources.filter((resource) => resource.group === group && resource.kind === target.kind);
    return found.find((resource) => resource.version === version) ?? found[0];
  });
  if (ofKind) return targetOf(ofKind, target.namespace, target.name);
  requireUp(cluster.name, await cluster.discovery.catalog(), (down) => down.startsWith(`${group}/`));
  return undefined;
}
