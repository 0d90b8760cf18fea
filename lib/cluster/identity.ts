import type { Cluster } from "./cluster";
import { ClusterError, isClusterError } from "./error";

/** What tells one cluster from another: the UID of kube-system, or the refusal to show it, and the server's address. */
export type Marks = { uid: string | ClusterError; address: string };

export const identityPath = "/api/v1/namespaces/kube-system";
const byAddress = "address:";

export function isByAddress(identity: string): boolean {
  return identity.startsWith(byAddress);
}

export function identityOf({ uid, address }: Marks): string {
  return typeof uid === "string" ? uid : byAddress + address;
}

/** An identity by address still holds once the UID can be read. One by UID never falls back to the address. */
export function mismatchOf(cluster: string, marks: Marks, expected: string): ClusterError | undefined {
  if (expected === marks.uid || expected === byAddress + marks.address) return undefined;
  const message =
    typeof marks.uid === "string" || isByAddress(expected)
      ? `The name ${cluster} now leads to another cluster: its identity is ${identityOf(marks)}, not ${expected}.`
      : `It cannot be told whether ${cluster} is still the cluster with the identity ${expected}. ${marks.uid.message}`;
  // With no status it counts as an outage: the cluster that is meant gave no verdict, and may come back.
  return new ClusterError("cluster-error", message, 0, "OtherCluster");
}

/** The request was not sent. */
export function isOtherCluster(error: unknown): error is ClusterError {
  return isClusterError(error) && error.reason === "OtherCluster";
}

/** No request of the result goes to a cluster with another identity. */
export function boundTo<Some extends Cluster>(cluster: Some, identity: string): Some & { identity: string } {
  return { ...cluster, identity, discovery: cluster.discovery.of(identity) };
}

/** Binds to the cluster that the name leads to now. */
export async function boundToPresent<Some extends Cluster>(cluster: Some): Promise<Some & { identity: string }> {
  return boundTo(cluster, identityOf(await cluster.transport.readMarks()));
}

/** Why the name does not lead to the cluster with that identity, if it does not. */
export async function whyNotSame({ name, transport }: Cluster, identity: string): Promise<string | undefined> {
  return mismatchOf(name, await transport.readMarks(), identity)?.message;
}
