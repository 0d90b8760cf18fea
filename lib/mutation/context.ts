import type { FieldPath } from "@/lib/kube/field-path";
import type { JsonObject } from "@/lib/kube/json";

export type MutationSettings = { selectorPrefix?: string; appExceptions?: string[] };

export type MutationContext = {
  settings?: MutationSettings;
  /** For an object that names none. Leave it out for a cluster-scoped kind. */
  namespace?: string;
  /** Without it, the namespace counts as new: it has only the label with its name. */
  namespaceObject?: JsonObject;
  /** Only at admission. */
  operation?: "CREATE" | "UPDATE";
  /** Whether Kubernetes itself has a kind of this name. See `builtInKinds`. */
  isBuiltIn?(kind: string): boolean;
  /** Asked of each leaf that `merge` is about to add. A list without keys is one leaf. */
  ownedByOthers?(path: FieldPath): boolean;
};
