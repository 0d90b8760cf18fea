import { isServerKind } from "@/lib/health/built-in";
import { definesStatus } from "@/lib/health/object";
import type { HealthContext } from "@/lib/health/verdict";
import { textAt, type JsonObject } from "@/lib/kube/json";
import { isKind, targetSchema, typeOf, type Target } from "@/lib/kube/target";
import { findResource, type Cluster } from "./cluster";
import { isRefusal } from "./error";

/** A server's own error may pass, and is no reason to settle for less evidence. */
export function unlessRefused<Result>(reading: Promise<Result>): Promise<Result | undefined> {
  return reading.catch((error: unknown) =>
    isRefusal(error) && error.status < 500 ? undefined : Promise.reject(error),
  );
}

export type HealthFacts = Pick<HealthContext, "hasStatus" | "storageClass">;

/** What the cluster knows about an object's health that the object does not. What it refuses is left out. */
export async function healthFactsOf(
  cluster: Cluster,
  read: (target: Target) => Promise<JsonObject | undefined>,
  object: JsonObject,
): Promise<HealthFacts> {
  /** Null if there is no such object. */
  async function readFact(apiVersion: string, kind: string, name: string): Promise<JsonObject | null | undefined> {
    const target = targetSchema.safeParse({ apiVersion, kind, name }).data;
    return target ? unlessRefused(read(target).then((found) => found ?? null)) : null;
  }
  const type = typeOf(object);
  // The API server has already given a claim the default class, if there is one.
  const className = isKind(type, "", "PersistentVolumeClaim") && textAt(object, "spec", "storageClassName");
  if (className) return { storageClass: await readFact("storage.k8s.io/v1", "StorageClass", className) };
  const resource = isServerKind(type) ? undefined : await findResource(cluster, type);
  if (!resource) return {};
  if (resource.subresources.includes("status")) return { hasStatus: true };
  const name = `${resource.plural}.${resource.group}`;
  const definition = await readFact("apiextensions.k8s.io/v1", "CustomResourceDefinition", name);
  // A schema that keeps unknown fields promises no status, though an object that has one is read by it.
  return definition ? { hasStatus: definesStatus(definition, type.apiVersion) ?? object.status !== undefined } : {};
}
