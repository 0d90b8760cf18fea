import { MERGE_PATCH, type ApiClient } from "@/sandbox/api-client";
import { LOOPBACK } from "@/sandbox/ports";
import { KUBERNETES_VERSION } from "@/sandbox/programs/versions";

export type SimulatedNode = { name: string; zone: string; address: string; podNetwork: string };

export const NODES: SimulatedNode[] = [
  { name: "node-1", zone: "sandbox-a", address: "192.0.2.11", podNetwork: "10.241" },
  { name: "node-2", zone: "sandbox-b", address: "192.0.2.12", podNetwork: "10.242" },
  { name: "node-3", zone: "sandbox-c", address: "192.0.2.13", podNetwork: "10.243" },
];

const NOT_READY = "node.kubernetes.io/not-ready";

/** Creates the nodes that are missing. One that exists keeps its cordon, labels and taints. */
export async function registerNodes(client: ApiClient, kubeletPort: number): Promise<void> {
  for (const node of NODES) {
    await client.createIfAbsent("/api/v1/nodes", manifestOf(node));
    const path = `/api/v1/nodes/${node.name}`;
    // This is where the API server asks for logs. The port is another in each run.
    const status = {
      addresses: [{ type: "InternalIP", address: LOOPBACK }],
      daemonEndpoints: { kubeletEndpoint: { Port: kubeletPort } },
    };
    await client.call("PATCH", `${path}/status`, { body: { status }, contentType: MERGE_PATCH });
    // Admission taints every new node, and the controller that would lift the taint is off.
    const { spec } = await client.call<{ spec: { taints?: { key: string }[] } }>("GET", path);
    if (!spec.taints?.some(({ key }) => key === NOT_READY)) continue;
    const taints = spec.taints.filter(({ key }) => key !== NOT_READY);
    await client.call("PATCH", path, { body: { spec: { taints } }, contentType: MERGE_PATCH });
  }
}

function manifestOf({ name, zone, podNetwork }: SimulatedNode): object {
  const now = new Date().toISOString();
  const condition = (type: string, status: string, reason: string): object => ({
    type,
    status,
    reason,
    lastHeartbeatTime: now,
    lastTransitionTime: now,
  });
  return {
    metadata: {
      name,
      labels: {
        "kubernetes.io/hostname": name,
        "kubernetes.io/os": "linux",
        "kubernetes.io/arch": "amd64",
        "topology.kubernetes.io/region": "sandbox",
        "topology.kubernetes.io/zone": zone,
      },
    },
    spec: { podCIDR: `${podNetwork}.0.0/16` },
    status: {
      // A real node takes 110 Pods. These take enough for a benchmark.
      capacity: { cpu: "32", memory: "128Gi", "ephemeral-storage": "500Gi", pods: "2500" },
      allocatable: { cpu: "31500m", memory: "124Gi", "ephemeral-storage": "450Gi", pods: "2500" },
      conditions: [
        condition("MemoryPressure", "False", "KubeletHasSufficientMemory"),
        condition("DiskPressure", "False", "KubeletHasNoDiskPressure"),
        condition("PIDPressure", "False", "KubeletHasSufficientPID"),
        condition("Ready", "True", "KubeletReady"),
      ],
      nodeInfo: {
        kubeletVersion: `v${KUBERNETES_VERSION}`,
        operatingSystem: "linux",
        architecture: "amd64",
        osImage: "Countersign sandbox",
        containerRuntimeVersion: "simulated://1",
      },
    },
  };
}
