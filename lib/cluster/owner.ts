import { createHash } from "node:crypto";
import { stackName, type StackId } from "@/lib/intents/stack";
import { textAt, type JsonObject } from "@/lib/kube/json";
import { labelsOf } from "@/lib/kube/metadata";
import { withMetadata } from "@/lib/plan/attempt";

const nameLabel = "countersign.dev/stack";
const namespaceLabel = "countersign.dev/stack-namespace";
const longestManager = 128;

/** Each stack has its own, since two applies by one manager would erase each other's fields. */
export function stackManager(id: StackId | undefined): string {
  const manager = id ? `countersign/${stackName(id)}` : "countersign/mutations";
  if (manager.length <= longestManager) return manager;
  return `${manager.slice(0, longestManager - 13)}-${createHash("sha256").update(manager).digest("hex").slice(0, 12)}`;
}

export function withOwner(object: JsonObject, { namespace, stack }: StackId): JsonObject {
  return withMetadata(object, { labels: { ...labelsOf(object), [nameLabel]: stack, [namespaceLabel]: namespace } });
}

export function ownerSelector({ namespace, stack }: StackId): string {
  return `${nameLabel}=${stack},${namespaceLabel}=${namespace}`;
}

/** The stack that the object's labels name. */
export function ownerOf(object: JsonObject | undefined, cluster: string): StackId | undefined {
  const [stack, namespace] = [textAt(labelsOf(object), nameLabel), textAt(labelsOf(object), namespaceLabel)];
  return stack && namespace ? { cluster, namespace, stack } : undefined;
}

export function isOwnedBy(object: JsonObject | undefined, id: StackId | undefined): boolean {
  const owner = ownerOf(object, id?.cluster ?? "");
  return owner?.stack === id?.stack && owner?.namespace === id?.namespace;
}
