import type { ApiClient } from "@/sandbox/api-client";
import type { Reconciler } from "./follow";
import type { Claim, Volume } from "./objects";

const PROVISIONER = "sandbox.countersign.example/simulated";
const PROVISIONED_BY = "pv.kubernetes.io/provisioned-by";
const CLASSES = "/apis/storage.k8s.io/v1/storageclasses";
const VOLUMES = "/api/v1/persistentvolumes";

/** Gives the part of a volume's spec that says where it is. */
export type CreateVolume = (name: string) => Promise<object>;

/** Never touched. Unlike a CSI volume, a host path needs no attaching. */
export const simulatedVolume: CreateVolume = async (name) => ({ hostPath: { path: `/simulated/${name}` } });

export function registerStorageClass(client: ApiClient): Promise<void> {
  return client.createIfAbsent(CLASSES, {
    metadata: { name: "standard", annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
    provisioner: PROVISIONER,
  });
}

/** Makes a volume for each claim that the cluster hands to our provisioner. The real controller binds the two. */
export function provisioner(client: ApiClient, createVolume: CreateVolume): Reconciler<Claim> {
  return {
    collection: "/api/v1/persistentvolumeclaims",
    delayMs: 100,
    needsWork: ({ metadata, spec }) =>
      metadata.annotations?.["volume.kubernetes.io/storage-provisioner"] === PROVISIONER &&
      !spec.volumeName &&
      !metadata.deletionTimestamp,
    async reconcile({ metadata: { namespace, name, uid }, spec }) {
      const storageClass = await client.call<{ reclaimPolicy: string }>("GET", `${CLASSES}/${spec.storageClassName}`);
      await client.createIfAbsent(VOLUMES, {
        metadata: { name: `pvc-${uid}`, annotations: { [PROVISIONED_BY]: PROVISIONER } },
        spec: {
          capacity: { storage: spec.resources.requests.storage },
          accessModes: spec.accessModes,
          volumeMode: spec.volumeMode,
          storageClassName: spec.storageClassName,
          persistentVolumeReclaimPolicy: storageClass.reclaimPolicy,
          claimRef: { apiVersion: "v1", kind: "PersistentVolumeClaim", namespace, name, uid },
          ...(await createVolume(`pvc-${uid}`)),
        },
      });
    },
  };
}

/** Deletes our volumes once their claims are gone, which the cluster leaves to the provisioner. */
export function reclaimer(client: ApiClient): Reconciler<Volume> {
  return {
    collection: VOLUMES,
    delayMs: 100,
    needsWork: ({ metadata, spec, status }) =>
      metadata.annotations?.[PROVISIONED_BY] === PROVISIONER &&
      status?.phase === "Released" &&
      spec.persistentVolumeReclaimPolicy === "Delete" &&
      !metadata.deletionTimestamp,
    reconcile: ({ metadata: { name, uid } }) =>
      client.call("DELETE", `${VOLUMES}/${name}`, { body: { preconditions: { uid } } }),
  };
}
