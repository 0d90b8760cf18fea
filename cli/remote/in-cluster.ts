import type { JsonObject } from "@/lib/kube/json";
import { Problem } from "@/lib/plan/problem";
import type { ClusterView } from "@/lib/wire/clusters";
import type { Connection } from "./connection";
import { request } from "./request";

/** `why` says what lacks a cluster, where that is not the whole request. */
export async function inCluster(connection: Connection, draft: JsonObject, why?: string): Promise<JsonObject> {
  if (draft.cluster !== undefined) return draft;
  const { items } = await request<{ items: ClusterView[] }>(connection, "/clusters", "items");
  const names = items.map(({ name }) => name);
  const meant = names.length === 1 ? items[0] : items.find((item) => item.default);
  if (meant) return { ...draft, cluster: meant.name };
  if (names.length === 0) throw new Problem("forbidden", "You have no grant on any cluster. Ask an admin for one.");
  throw new Problem("invalid-input", `${why ? `${why} ` : ""}Choose a cluster with --cluster: ${names.join(", ")}.`);
}
