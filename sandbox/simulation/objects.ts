// The parts of Kubernetes objects that the simulation reads.

export type Metadata = {
  name: string;
  namespace?: string;
  uid: string;
  resourceVersion: string;
  generation?: number;
  annotations?: Record<string, string>;
  ownerReferences?: { kind: string }[];
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
};

export type Container = { name: string; image: string; restartPolicy?: string };

export type ContainerStatus = {
  name: string;
  image: string;
  imageID: string;
  ready: boolean;
  started: boolean;
  restartCount: number;
  state: {
    waiting?: { reason: string; message?: string };
    running?: { startedAt: string };
    terminated?: { exitCode: number; reason: string; startedAt: string; finishedAt: string };
  };
  lastState?: { terminated?: object };
};

export type Condition = { type: string; status: "True" | "False"; reason?: string | null; lastTransitionTime?: string };

export type PodStatus = {
  phase?: "Pending" | "Running" | "Succeeded" | "Failed";
  podIP?: string;
  startTime?: string;
  conditions?: Condition[];
  containerStatuses?: ContainerStatus[];
  initContainerStatuses?: ContainerStatus[];
};

export type Pod = {
  metadata: Metadata;
  spec: { nodeName?: string; containers: Container[]; initContainers?: Container[] };
  status: PodStatus;
};

export type Claim = {
  metadata: Metadata;
  spec: {
    accessModes: string[];
    storageClassName?: string;
    volumeMode?: string;
    volumeName?: string;
    resources: { requests: { storage: string } };
  };
};

export type Volume = {
  metadata: Metadata;
  spec: { persistentVolumeReclaimPolicy: string };
  status?: { phase?: string };
};

type Balanced<Spec> = { metadata: Metadata; spec: Spec; status?: { loadBalancer?: { ingress?: object[] } } };
export type Service = Balanced<{ type: string; loadBalancerClass?: string }>;
export type Ingress = Balanced<{ ingressClassName?: string }>;
