import { withField } from "@/lib/kube/field-path";
import { objectsAt, textAt, type JsonObject } from "@/lib/kube/json";
import { nameOf } from "@/lib/kube/metadata";
import { groupOf, isKind, typeOf } from "@/lib/kube/target";
import { withMetadata } from "@/lib/plan/attempt";

/**
 * The object as it would be written for another namespace: its own namespace, the Namespace itself, and the accounts
 * that a binding names. Text that merely mentions the namespace, such as a host name, stays.
 */
export function moveToNamespace(object: JsonObject, from: string, to: string): JsonObject {
  const typed = typeOf(object);
  if (isKind(typed, "", "Namespace")) return nameOf(object) === from ? withMetadata(object, { name: to }) : object;
  const moved = textAt(object, "metadata", "namespace") === from ? withMetadata(object, { namespace: to }) : object;
  const subjects = groupOf(typed) === "rbac.authorization.k8s.io" ? objectsAt(object, "subjects") : [];
  if (subjects.length === 0) return moved;
  const movedSubjects = subjects.map((subject) =>
    subject.namespace === from ? { ...subject, namespace: to } : subject,
  );
  return withField(moved, ["subjects"], movedSubjects);
}
