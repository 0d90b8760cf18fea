import { ApiClient, MERGE_PATCH } from "./api-client";
import { readKubeconfig } from "./kubeconfig";
import type { Sandbox } from "./sandbox";
import { shopManifests } from "./seed/manifests";
import type { Manifest } from "./seed/workloads";
import { waitFor } from "./wait";

// The mark is on a namespace that nobody can delete, so that whatever a user removes stays removed.
const MARKED = "/api/v1/namespaces/kube-system";
const SEEDED = "sandbox.countersign.example/shop-seeded";

type Live = {
  metadata: { annotations?: Record<string, string> };
  spec: { replicas?: number };
  status: Partial<Record<"availableReplicas" | "numberAvailable" | "desiredNumberScheduled", number>> &
    Partial<Record<"currentHealthy" | "desiredHealthy", number>> & { phase?: string };
};

const hasReplicas = ({ spec, status }: Live): boolean => (status.availableReplicas ?? 0) === spec.replicas;
const READY: Record<string, (live: Live) => boolean> = {
  Deployment: hasReplicas,
  StatefulSet: hasReplicas,
  DaemonSet: ({ status }) => !!status.numberAvailable && status.numberAvailable === status.desiredNumberScheduled,
  PodDisruptionBudget: ({ status }) => !!status.currentHealthy && status.currentHealthy === status.desiredHealthy,
  Pod: ({ status }) => status.phase === "Running",
};

/** Creates the demo's shop and waits until it is ready. Once that has succeeded, later calls change nothing. */
export async function seedShop(sandbox: Pick<Sandbox, "kubeconfig">): Promise<void> {
  const client = new ApiClient(readKubeconfig(sandbox.kubeconfig), "shop-seed");
  try {
    if ((await client.call<Live>("GET", MARKED)).metadata.annotations?.[SEEDED]) return;

    const manifests = shopManifests();
    for (const name of new Set(manifests.flatMap(({ metadata }) => metadata.namespace ?? []))) {
      await createNamespace(client, name);
    }
    for (const manifest of manifests) await client.createIfAbsent(collectionOf(manifest), manifest);
    for (const manifest of manifests) await waitUntilReady(client, manifest);

    const body = { metadata: { annotations: { [SEEDED]: "true" } } };
    await client.call("PATCH", MARKED, { body, contentType: MERGE_PATCH });
  } finally {
    client.close();
  }
}

async function createNamespace(client: ApiClient, name: string): Promise<void> {
  await client.createIfAbsent("/api/v1/namespaces", { metadata: { name } });
  // A bare Pod is refused until the namespace has this account.
  const account = `/api/v1/namespaces/${name}/serviceaccounts/default`;
  await waitFor(account, async () => (await client.request("GET", account)).status === 200);
}

async function waitUntilReady(client: ApiClient, manifest: Manifest): Promise<void> {
  const isReady = READY[manifest.kind];
  if (!isReady) return;
  const path = `${collectionOf(manifest)}/${manifest.metadata.name}`;
  await waitFor(`${path} to become ready`, async () => isReady(await client.call<Live>("GET", path)));
}

/** The plural is regular for every kind in the shop, which is not so for kinds at large. */
function collectionOf({ apiVersion, kind, metadata }: Manifest): string {
  const plural = kind.toLowerCase() + (kind.endsWith("s") ? "es" : "s");
  return `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}/namespaces/${metadata.namespace}/${plural}`;
}
