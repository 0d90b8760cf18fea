import { join } from "node:path";
import type { Layout } from "./data-dir";
import { LOOPBACK } from "./ports";

// etcd listens on Unix sockets in a private folder, since any local user could reach a port. It insists on the form
// host:port and takes that as a file name in its working folder, which also avoids the length limit on socket paths.
export const ETCD_SOCKETS = { clients: "localhost:2379", peers: "localhost:2380" };
const ETCD_CLIENTS = `unix://${ETCD_SOCKETS.clients}`;
const ETCD_PEERS = `unix://${ETCD_SOCKETS.peers}`;

export function etcdFlags(): string[] {
  return [
    "--name=sandbox",
    "--data-dir=etcd",
    `--listen-client-urls=${ETCD_CLIENTS}`,
    `--advertise-client-urls=${ETCD_CLIENTS}`,
    `--listen-peer-urls=${ETCD_PEERS}`,
    `--initial-advertise-peer-urls=${ETCD_PEERS}`,
    `--initial-cluster=sandbox=${ETCD_PEERS}`,
    // A lone member still sits out an election timeout before it leads.
    "--heartbeat-interval=20",
    "--election-timeout=200",
  ];
}

export function apiServerFlags(layout: Layout, port: number, audit: boolean): string[] {
  return [
    `--etcd-servers=${ETCD_CLIENTS}`,
    `--cert-dir=${layout.certDir}`,
    `--secure-port=${port}`,
    `--bind-address=${LOOPBACK}`,
    `--advertise-address=${LOOPBACK}`,
    // A loopback address is no valid endpoint for the `kubernetes` Service.
    "--endpoint-reconciler-type=none",
    `--service-account-key-file=${layout.serviceAccountKey}`,
    `--service-account-signing-key-file=${layout.serviceAccountKey}`,
    "--service-account-issuer=https://kubernetes.default.svc.cluster.local",
    `--token-auth-file=${layout.tokens}`,
    "--authorization-mode=RBAC",
    "--service-cluster-ip-range=10.96.0.0/16",
    "--allow-privileged",
    // No node's name resolves.
    "--kubelet-preferred-address-types=InternalIP",
    // It needs progress reports that etcd gives only from 3.4.31 on. Without them, a watch that names no
    // resourceVersion ends in "Too large resource version".
    "--feature-gates=WatchList=false",
    "--profiling=false",
    ...(audit
      ? [
          `--audit-policy-file=${layout.auditPolicy}`,
          `--audit-log-path=${layout.auditLog}`,
          // Readers keep offsets into the file, so it must not be rotated under them.
          "--audit-log-maxsize=10000",
        ]
      : []),
  ];
}

/** What the controllers and the scheduler share. The port serves only their health checks. */
export function componentFlags(layout: Layout, kubeconfig: string, port: number): string[] {
  return [
    `--kubeconfig=${kubeconfig}`,
    "--leader-elect=false",
    `--bind-address=${LOOPBACK}`,
    `--secure-port=${port}`,
    `--tls-cert-file=${layout.cert}`,
    `--tls-private-key-file=${layout.key}`,
    "--profiling=false",
    "--kube-api-qps=500",
    "--kube-api-burst=1000",
  ];
}

export function controllerFlags(layout: Layout, hasRealNode: boolean): string[] {
  return [
    // The simulated nodes send no heartbeats, and would be declared lost.
    ...(hasRealNode ? [] : ["--controllers=*,-node-lifecycle-controller"]),
    // Each informer would first try the streaming list that the API server has switched off.
    "--feature-gates=WatchListClient=false",
    `--service-account-private-key-file=${layout.serviceAccountKey}`,
    `--root-ca-file=${layout.cert}`,
    // It creates this folder, by default under /usr.
    `--flex-volume-plugin-dir=${join(layout.state, "volume-plugins")}`,
  ];
}
