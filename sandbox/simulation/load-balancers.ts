import { MERGE_PATCH, type ApiClient } from "@/sandbox/api-client";
import type { Reconciler } from "./follow";
import type { Ingress, Metadata, Service } from "./objects";

// A range that is set aside for documentation, so nothing answers there.
const INGRESS_ADDRESS = "198.51.100.1";

/** Stands in for a cloud's default provider, which leaves a Service that names a `loadBalancerClass` to others. */
export function loadBalancers(client: ApiClient): Reconciler<Service> {
  let issued = 0;
  return {
    collection: "/api/v1/services",
    delayMs: 100,
    needsWork: (service) =>
      service.spec.type === "LoadBalancer" && !service.spec.loadBalancerClass && lacksAddress(service),
    reconcile: ({ metadata }) => publish(client, "/api/v1", "services", metadata, `203.0.113.${(issued++ % 254) + 1}`),
  };
}

/** Stands in for a controller that serves every Ingress, except those of the class `none`. */
export function ingressController(client: ApiClient): Reconciler<Ingress> {
  return {
    collection: "/apis/networking.k8s.io/v1/ingresses",
    delayMs: 100,
    needsWork: (ingress) => ingress.spec.ingressClassName !== "none" && lacksAddress(ingress),
    reconcile: ({ metadata }) => publish(client, "/apis/networking.k8s.io/v1", "ingresses", metadata, INGRESS_ADDRESS),
  };
}

function lacksAddress({ metadata, status }: Service | Ingress): boolean {
  return !metadata.deletionTimestamp && !status?.loadBalancer?.ingress?.length;
}

function publish(client: ApiClient, api: string, plural: string, metadata: Metadata, ip: string): Promise<void> {
  const { namespace, name, resourceVersion } = metadata;
  return client.call("PATCH", `${api}/namespaces/${namespace}/${plural}/${name}/status`, {
    body: { metadata: { resourceVersion }, status: { loadBalancer: { ingress: [{ ip }] } } },
    contentType: MERGE_PATCH,
  });
}
