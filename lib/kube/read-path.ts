import { namespaceFault, segmentFault } from "./names";

/** What a Kubernetes URL path addresses. With no `plural` it is a discovery document, which holds no objects. */
type ReadPath =
  | { discovery: string[] }
  | { group: string; version: string; namespace?: string; plural: string; name?: string; subresource?: string };

function decode(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    // It holds a stray %, which is refused like any other.
    return segment;
  }
}

function faultIn(segment: string): string | undefined {
  // A target's name is trimmed. A path must mean what it says, so here a space at either end is refused.
  return segmentFault(segment) ?? (segment === segment.trim() ? undefined : "must not start or end with a space");
}

/** Takes the path as it was sent, still percent-encoded. The request that goes on is built anew from the parts. */
export function parseReadPath(path: string): ReadPath | { fault: string } {
  const segments = path.split("/").map(decode);
  const fault = segments.map(faultIn).find((found) => found !== undefined);
  if (fault) return { fault: `Each segment of the path ${fault}.` };

  const [root, ...afterRoot] = segments;
  if (root === "version" && afterRoot.length === 0) return { discovery: segments };
  if (root !== "api" && root !== "apis") return { fault: "The path must start with api or apis." };
  const [group, version, ...rest] = root === "api" ? ["", ...afterRoot] : afterRoot;

  // `namespaces/shop/status` is a part of the Namespace, and not a collection inside it.
  const isScoped =
    rest[0] === "namespaces" && rest.length > 2 && !(group === "" && ["status", "finalize"].includes(rest[2] ?? ""));
  const namespace = isScoped ? rest[1] : undefined;
  const [plural, name, ...tail] = isScoped ? rest.slice(2) : rest;
  if (group === undefined || version === undefined || plural === undefined) return { discovery: segments };
  const badNamespace = namespace === undefined ? undefined : namespaceFault(namespace);
  if (badNamespace) return { fault: `The namespace ${badNamespace}.` };
  return { group, version, namespace, plural, name, subresource: tail.length > 0 ? tail.join("/") : undefined };
}
