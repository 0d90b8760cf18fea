import { segmentFault } from "./names";
import { apiVersionOf, type ApiResource } from "./resource";
import { describeTarget, parseTarget, type Target } from "./target";

/** The one place where a target becomes a URL path, for reads and writes alike. */
export function objectPath(resource: ApiResource, unchecked: Target, subresource?: string): string {
  // A brand is gone at run time, and targets also come out of the database.
  const target = parseTarget(unchecked);
  if (target.kind !== resource.kind || target.apiVersion !== apiVersionOf(resource)) {
    throw new Error(`${describeTarget(target)} is not one of ${resource.plural} in ${apiVersionOf(resource)}.`);
  }
  if (resource.namespaced && target.namespace === undefined) {
    throw new Error(`${describeTarget(target)} needs a namespace.`);
  }
  const tail = subresource === undefined ? [target.name] : [target.name, subresource];
  return collectionPath(resource, target.namespace) + joinSegments(tail);
}

/** For lists and creates only. With no namespace it spans the whole cluster. */
export function collectionPath(resource: ApiResource, namespace: string | undefined): string {
  if (!resource.namespaced && namespace !== undefined) {
    throw new Error(`A ${resource.kind} belongs to the whole cluster, so it cannot have a namespace.`);
  }
  return listPath(resource, namespace);
}

/** Enough to list a kind that is known only by its definition. */
export type Listed = Pick<ApiResource, "group" | "version" | "plural">;

export function listPath(resource: Listed, namespace: string | undefined): string {
  return joinSegments([
    ...(resource.group === "" ? ["api"] : ["apis", resource.group]),
    resource.version,
    ...(namespace === undefined ? [] : ["namespaces", namespace]),
    resource.plural,
  ]);
}

export function joinSegments(segments: string[]): string {
  return segments
    .map((segment) => {
      const fault = segmentFault(segment);
      if (fault) throw new Error(`A path segment ${fault}: ${JSON.stringify(segment)}.`);
      return `/${encodeURIComponent(segment)}`;
    })
    .join("");
}
