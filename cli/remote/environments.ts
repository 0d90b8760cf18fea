import type { ClusterView } from "@/lib/wire/clusters";
import { environmentsOf, type Environments } from "@/lib/workflow/environments";
import type { Connection } from "./connection";
import { request } from "./request";

/** They only label an answer that has arrived, so a failure here must not lose it. */
export function readEnvironments(connection: Connection): Promise<Environments> {
  return request<{ items: ClusterView[] }>(connection, "/clusters", "items", { timeoutMs: 5000 }).then(
    ({ items }) => environmentsOf(items),
    () => new Map(),
  );
}
