import { numberAt, objectAt, objectsAt, textAt, type JsonObject } from "@/lib/kube/json";
import { containerStatusesOf } from "./object-state";

type Column = { label: string; long?: true; text: (object: JsonObject) => string | undefined };

/** One table of the Cluster page. `kind` is resolved through discovery. */
export type Listing = { title: string; kind: string; columns: Column[]; stateless?: true };

const images: Column = {
  label: "Images",
  long: true,
  text: (workload) =>
    objectsAt(workload, "spec", "template", "spec", "containers")
      // The registry and the path are much the same in every row. The name and the tag are what differs.
      .map((container) =>
        textAt(container, "image")
          ?.split("/")
          .at(-1)
          ?.replace(/(@sha256:.{12}).+/, "$1…"),
      )
      .join(", "),
};

const keys: Column = {
  label: "Keys",
  long: true,
  text: (object) => Object.keys({ ...objectAt(object, "data"), ...objectAt(object, "binaryData") }).join(", "),
};

const replicaRange: Column = {
  label: "Replicas",
  text: (hpa) => `${numberAt(hpa, "spec", "minReplicas") ?? 1} to ${numberAt(hpa, "spec", "maxReplicas")}`,
};

function restartsOf(pod: JsonObject): string {
  return String(containerStatusesOf(pod).reduce((sum, status) => sum + (numberAt(status, "restartCount") ?? 0), 0));
}

function textColumn(label: string, ...path: string[]): Column {
  return { label, text: (object) => textAt(object, ...path) };
}

type ListingTab = { tab: string; label: string; wholeCluster?: true; listings: Listing[] };

export const listingTabs: [ListingTab, ...ListingTab[]] = [
  {
    tab: "workloads",
    label: "Workloads",
    listings: [
      { title: "Deployments", kind: "deployments.apps", columns: [images] },
      { title: "StatefulSets", kind: "statefulsets.apps", columns: [images] },
      { title: "DaemonSets", kind: "daemonsets.apps", columns: [images] },
      { title: "CronJobs", kind: "cronjobs.batch", columns: [textColumn("Schedule", "spec", "schedule")] },
    ],
  },
  {
    tab: "pods",
    label: "Pods",
    listings: [
      {
        title: "Pods",
        kind: "pods",
        columns: [textColumn("Node", "spec", "nodeName"), { label: "Restarts", text: restartsOf }],
      },
    ],
  },
  {
    tab: "configuration",
    label: "Configuration",
    listings: [
      { title: "ConfigMaps", stateless: true, kind: "configmaps.", columns: [keys] },
      { title: "Secrets", stateless: true, kind: "secrets.", columns: [keys] },
      { title: "Autoscalers", stateless: true, kind: "horizontalpodautoscalers.autoscaling", columns: [replicaRange] },
      { title: "Services", stateless: true, kind: "services.", columns: [textColumn("Type", "spec", "type")] },
    ],
  },
  {
    tab: "nodes",
    label: "Nodes",
    wholeCluster: true,
    listings: [
      {
        title: "Nodes",
        kind: "nodes",
        columns: [
          textColumn("Kubelet", "status", "nodeInfo", "kubeletVersion"),
          textColumn("CPU", "status", "allocatable", "cpu"),
          textColumn("Memory", "status", "allocatable", "memory"),
        ],
      },
    ],
  },
];
