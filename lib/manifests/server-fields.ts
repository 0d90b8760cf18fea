import { dig, isJsonObject, member, objectAt, objectsAt, textAt, type Json, type JsonObject } from "@/lib/kube/json";
import { lastAppliedAnnotation, resourceVersionOf, uidOf, withoutServerFields } from "@/lib/kube/metadata";
import { podTemplatePath } from "@/lib/kube/pod-template";
import { groupOf, typeOf } from "@/lib/kube/target";

/** A copy without some keys of the mapping at a path. A mapping that this empties goes too. */
function omit(object: JsonObject, path: string[], keys: string[]): JsonObject {
  const [first, ...rest] = path;
  if (first === undefined) {
    if (!keys.some((key) => Object.hasOwn(object, key))) return object;
    return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
  }
  const child = member(object, first);
  if (!isJsonObject(child)) return object;
  const smaller = omit(child, rest, keys);
  if (smaller === child) return object;
  return Object.keys(smaller).length > 0 ? { ...object, [first]: smaller } : omit(object, [], [first]);
}

/** An export shows that someone chose the address in what they last applied, or in who owns the field. */
function choseClusterIp(service: JsonObject): boolean {
  return (
    dig(service, "spec", "clusterIP") === "None" ||
    /"clusterIPs?":\[?"[^"]/.test(textAt(service, "metadata", "annotations", lastAppliedAnnotation) ?? "") ||
    objectsAt(service, "metadata", "managedFields").some((entry) => dig(entry, "fieldsV1", "f:spec", "f:clusterIP"))
  );
}

const jobLabels = ["controller-uid", "job-name"].flatMap((label) => [label, `batch.kubernetes.io/${label}`]);
const volumeAnnotations = [
  "pv.kubernetes.io/bind-completed",
  "pv.kubernetes.io/bound-by-controller",
  "volume.kubernetes.io/selected-node",
  "volume.kubernetes.io/storage-provisioner",
  "volume.beta.kubernetes.io/storage-provisioner",
];

type Omission = [path: string[], keys: string[]];

/** Fields that a person may also write, so they go only from an object that came out of a cluster. */
function assignedByCluster(object: JsonObject): Omission[] {
  // An owner's UID means nothing in another cluster, where the garbage collector would delete the object at once.
  const owners: Omission = [["metadata"], ["ownerReferences"]];
  switch (`${groupOf(typeOf(object))}/${object.kind}`) {
    case "/Service":
      return choseClusterIp(object) ? [owners] : [owners, [["spec"], ["clusterIP", "clusterIPs"]]];
    case "/PersistentVolume":
      return [
        owners,
        [
          ["spec", "claimRef"],
          ["uid", "resourceVersion"],
        ],
      ];
    case "/PersistentVolumeClaim": {
      const wasMatched = dig(object, "metadata", "annotations", "pv.kubernetes.io/bound-by-controller") !== undefined;
      return [owners, [["metadata", "annotations"], volumeAnnotations], [["spec"], wasMatched ? ["volumeName"] : []]];
    }
    case "/Secret":
      return [owners, [["metadata", "annotations"], ["kubernetes.io/service-account.uid"]]];
    case "batch/Job":
      if (dig(object, "spec", "manualSelector") === true) return [owners];
      return [
        owners,
        [["spec"], ["selector"]],
        [["metadata", "labels"], jobLabels],
        [["spec", "template", "metadata", "labels"], jobLabels],
      ];
    default:
      return [owners];
  }
}

function emptyTimestamps(object: JsonObject): Omission[] {
  return [podTemplatePath(object), object.kind === "CronJob" ? ["spec", "jobTemplate"] : undefined].flatMap(
    (path): Omission[] =>
      path?.length && dig(object, ...path, "metadata", "creationTimestamp") === null
        ? [[[...path, "metadata"], ["creationTimestamp"]]]
        : [],
  );
}

/** The object as its author would write it, even if it is the output of `kubectl get -o yaml`. */
export function asWritten(object: JsonObject): JsonObject {
  const isExport = Boolean(uidOf(object) ?? resourceVersionOf(object));
  const noNamespace = textAt(object, "metadata", "namespace") ? [] : ["namespace"];
  const omissions: Omission[] = [
    [["metadata"], ["deletionTimestamp", "deletionGracePeriodSeconds", ...noNamespace]],
    ...emptyTimestamps(object),
    ...(isExport ? assignedByCluster(object) : []),
  ];
  const written = omissions.reduce((rest, [path, keys]) => omit(rest, path, keys), withoutServerFields(object));
  // Annotations of the wrong shape stay, to be explained instead of lost.
  const annotations: Json = dig(object, "metadata", "annotations") ?? {};
  return isJsonObject(annotations)
    ? written
    : { ...written, metadata: { ...objectAt(written, "metadata"), annotations } };
}
