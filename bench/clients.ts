import pMap from "p-map";
import { ApiClient } from "@/sandbox/api-client";
import { readKubeconfig } from "@/sandbox/kubeconfig";
import type { Rig } from "./rig";

export function clientOf({ kubeconfig }: Rig): ApiClient {
  return new ApiClient(readKubeconfig(kubeconfig), "bench");
}

/** With the ServiceAccount that a Pod needs, which a controller would add only a moment later. */
export async function createNamespace(client: ApiClient, name: string): Promise<void> {
  await client.call("POST", "/api/v1/namespaces", { body: { metadata: { name } } });
  await client.createIfAbsent(`/api/v1/namespaces/${name}/serviceaccounts`, { metadata: { name: "default" } });
}

/** Does the work `count` times. Each of 50 clients takes the next number as soon as it is free. */
export async function byManyClients(count: number, work: (number: number) => Promise<unknown>): Promise<void> {
  await pMap(Array(count).keys(), (number) => work(number), { concurrency: 50 });
}
