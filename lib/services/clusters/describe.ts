import { z } from "zod";
import { type Cluster, resourceOf } from "@/lib/cluster/cluster";
import { isClusterError } from "@/lib/cluster/error";
import { listObjects, serverVersion } from "@/lib/cluster/read";
import { environmentOf } from "@/lib/config/schema";
import { nameOf } from "@/lib/kube/metadata";
import { clusterNameSchema } from "@/lib/kube/names";
import type { ApiResource } from "@/lib/kube/resource";
import { parseInput, Problem } from "@/lib/plan/problem";
import type { Caller } from "@/lib/services/app";
import type { ClusterStatus, ClusterView, NamespaceView } from "@/lib/wire/clusters";
import { grantsOn, hasRole } from "@/lib/workflow/grants";

export const clusterInput = z.object({ cluster: clusterNameSchema });

/** A cluster in which the caller may see something. What they may see in it is for each service to check. */
export function visibleCluster({ clusters, actor }: Caller, input: unknown): Cluster {
  const { cluster } = parseInput(clusterInput, input);
  if (grantsOn(actor, "viewer", cluster).length > 0) return clusters.get(cluster);
  throw new Problem("forbidden", `You have no grant on the cluster ${cluster}. Ask an admin for one.`);
}

export function listClusters({ clusters, actor, config }: Caller): { items: ClusterView[] } {
  const names = clusters.names().filter((name) => grantsOn(actor, "viewer", name).length > 0);
  return {
    items: names.map((name) => ({
      name,
      environment: environmentOf(config(), name),
      default: config().clusters?.some((one) => one.name === name && one.default) || undefined,
      wholeCluster: hasRole(actor, "viewer", { cluster: name }),
    })),
  };
}

export async function clusterStatus(caller: Caller, input: unknown): Promise<ClusterStatus> {
  try {
    return { reachable: true, version: await serverVersion(visibleCluster(caller, input)) };
  } catch (error) {
    if (!isClusterError(error)) throw error;
    return { reachable: false, why: error.message };
  }
}

export async function listNamespaces(caller: Caller, input: unknown): Promise<{ items: NamespaceView[] }> {
  const cluster = visibleCluster(caller, input);
  const all = await listObjects(cluster, await resourceOf(cluster, { apiVersion: "v1", kind: "Namespace" }), undefined);
  const items = all
    .map((object) => ({ cluster: cluster.name, namespace: nameOf(object) }))
    .filter((place) => hasRole(caller.actor, "viewer", place))
    .map((place) => ({ name: place.namespace, mayRequest: hasRole(caller.actor, "requester", place) }));
  return { items };
}

/** Each kind once, in the version that the cluster prefers. */
export async function listKinds(caller: Caller, input: unknown): Promise<{ items: ApiResource[] }> {
  const { resources } = await visibleCluster(caller, input).discovery.catalog();
  const preferred = new Map(
    resources.toReversed().map((resource) => [`${resource.plural}.${resource.group}`, resource]),
  );
  return { items: resources.filter((resource) => preferred.get(`${resource.plural}.${resource.group}`) === resource) };
}
