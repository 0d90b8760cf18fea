export type ClusterView = {
  name: string;
  /** Whether this person may see all namespaces and cluster-scoped objects, such as nodes. */
  wholeCluster: boolean;
};

export type ClusterStatus = { reachable: true; version: string } | { reachable: false; why: string };

export type NamespaceView = { name: string; mayRequest: boolean };
