import { numberAt, objectAt, type JsonObject } from "@/lib/kube/json";
import { resourceVersionOf, uidOf } from "@/lib/kube/metadata";
import type { Target } from "@/lib/kube/target";
import type { Basis } from "@/lib/plan/plan";
import type { Cluster } from "./cluster";
import { readObject } from "./read";

/** What a write acts on: the object itself, or its Scale. `live` is always the object. */
export type Subject = { live: JsonObject; document: JsonObject; basis: Basis };

export function basisOf(live: JsonObject): Basis {
  const generation = numberAt(live, "metadata", "generation");
  return { uid: uidOf(live) ?? "", resourceVersion: resourceVersionOf(live) ?? "", generation };
}

/** A Scale leaves out a count of zero. */
export function documentOf(object: JsonObject, subresource: string | undefined): JsonObject {
  return subresource === "scale" ? { ...object, spec: { replicas: 0, ...objectAt(object, "spec") } } : object;
}

export async function readSubject(
  cluster: Cluster,
  target: Target,
  subresource: string | undefined,
  alreadyRead?: JsonObject,
): Promise<Subject | undefined> {
  const live = alreadyRead ?? (await readObject(cluster, target));
  const read = live && subresource ? await readObject(cluster, target, subresource) : live;
  if (!live || !read) return undefined;
  const [basis, ofObject] = [basisOf(read), basisOf(live)];
  // Between the two reads the object may have moved on, and the generation would then be of another state.
  const generation = basis.resourceVersion === ofObject.resourceVersion ? ofObject.generation : undefined;
  return { live, document: documentOf(read, subresource), basis: { ...basis, generation } };
}
