import { dig, type JsonObject, objectsAt, parseJson, textAt, textsAt } from "@/lib/kube/json";
import { type ApiResource, targetOf } from "@/lib/kube/resource";
import { groupOf, splitApiVersion, type Target, type Typed } from "@/lib/kube/target";
import type { Write } from "@/lib/plan/plan";
import { ClusterError } from "./error";
import type { Transport } from "./transport";

export type Catalog = {
  /** In the cluster's order of preference, for groups and for versions within a group. */
  resources: ApiResource[];
  /** Versions whose own API server is down, such as `metrics.k8s.io/v1beta1`. What they serve is not known. */
  unavailable: string[];
};

const accept = ["v2", "v2beta1"]
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .join(",");
const lastsMs = 60_000;

function resourceOfEntry(group: string, version: string, entry: JsonObject): ApiResource {
  return {
    group,
    version,
    kind: textAt(entry, "responseKind", "kind") ?? "",
    plural: textAt(entry, "resource") ?? "",
    singular: textAt(entry, "singularResource") ?? "",
    shortNames: textsAt(entry, "shortNames"),
    namespaced: entry.scope === "Namespaced",
    verbs: textsAt(entry, "verbs"),
    subresources: objectsAt(entry, "subresources").map((sub) => textAt(sub, "subresource") ?? ""),
  };
}

/** Aggregated discovery: two requests, which the API server answers itself even if a group's server is down. */
async function fetchCatalog(transport: Transport, identity: string | undefined): Promise<Catalog> {
  const lists = await Promise.all(
    ["/api", "/apis"].map(async (path) =>
      parseJson((await transport.send({ method: "GET", path, accept, identity, repeatable: true })).text),
    ),
  );
  if (lists.some((list) => dig(list, "kind") !== "APIGroupDiscoveryList")) {
    throw new ClusterError(
      "cluster-error",
      `The cluster ${transport.cluster} lacks aggregated discovery. Upgrade it to Kubernetes 1.27 or newer.`,
    );
  }
  const catalog: Catalog = { resources: [], unavailable: [] };
  for (const item of lists.flatMap((list) => objectsAt(list, "items"))) {
    const group = textAt(item, "metadata", "name") ?? "";
    for (const served of objectsAt(item, "versions")) {
      const version = textAt(served, "version") ?? "";
      if (served.freshness === "Stale") catalog.unavailable.push(`${group}/${version}`);
      const resources = objectsAt(served, "resources").map((entry) => resourceOfEntry(group, version, entry));
      catalog.resources.push(...resources.filter(({ kind }) => kind !== ""));
    }
  }
  return catalog;
}

/** A kind that discovery lacks may only be out of reach. Throws if the server of a version that `fits` is down. */
export function requireUp(cluster: string, { unavailable }: Catalog, fits: (apiVersion: string) => boolean): void {
  const down = unavailable.find(fits);
  if (down) throw new ClusterError("cluster-error", `The server behind ${down} in ${cluster} is down.`, 503);
}

export class Discovery {
  #cached: { at: number; catalog: Promise<Catalog> } | undefined;
  readonly #bound = new Map<string, Discovery>();

  constructor(
    private readonly transport: Transport,
    private readonly identity?: string,
  ) {}

  /** What the cluster with that identity serves. A name that is pointed elsewhere must not mix two catalogs. */
  of(identity: string): Discovery {
    const bound = this.#bound.get(identity) ?? new Discovery(this.transport, identity);
    this.#bound.set(identity, bound);
    return bound;
  }

  catalog(): Promise<Catalog> {
    return this.#fetchedSince(performance.now() - lastsMs);
  }

  /** For when the cluster has contradicted the cache. */
  refresh(): Promise<Catalog> {
    return this.#fetchedSince(performance.now());
  }

  /** Looks in the cache, and on a miss asks the cluster: the kind may have been installed a moment ago. */
  async find<Found>(search: (catalog: Catalog) => Found | undefined): Promise<Found | undefined> {
    const asked = performance.now();
    return search(await this.catalog()) ?? search(await this.#fetchedSince(asked));
  }

  #fetchedSince(time: number): Promise<Catalog> {
    if (this.#cached && this.#cached.at >= time) return this.#cached.catalog;
    const entry = { at: performance.now(), catalog: fetchCatalog(this.transport, this.identity) };
    entry.catalog.catch(() => {
      if (this.#cached === entry) this.#cached = undefined;
    });
    this.#cached = entry;
    return entry.catalog;
  }
}

export type Cluster = {
  name: string;
  transport: Transport;
  discovery: Discovery;
  /** The change on whose behalf requests are sent. */
  changeId?: string;
  /** Requests go only to the cluster with this identity. `boundTo` sets it. */
  identity?: string;
  /** Answers reads and dry runs as if a sequence's earlier stages had been written. Nothing is committed through it. */
  projection?: {
    read(target: Target, subresource?: string): Promise<JsonObject | undefined>;
    list(resource: ApiResource, namespace: string | undefined, query?: ListQuery): Promise<JsonObject[]>;
    dryRun(write: Write): Promise<{ object: JsonObject; warnings: string[] }>;
  };
};

export type ListQuery = { labelSelector?: string; fieldSelector?: string; resourceVersion?: "0" };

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
