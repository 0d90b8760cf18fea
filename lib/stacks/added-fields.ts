import { diffObjects } from "@/lib/diff/diff";
import { missingItem, printFieldPath, type FieldPath } from "@/lib/kube/field-path";
import type { JsonObject } from "@/lib/kube/json";
import { managerOf } from "@/lib/kube/managed-fields";
import { withoutServerFields } from "@/lib/kube/metadata";
import type { AppliedObject } from "@/lib/db/revisions";

// What these add is how Kubernetes works: a bound volume, a scheduled node, an aggregated role's rules.
const controlPlane = /^(kube-(controller-manager|scheduler|apiserver)|kubelet|clusterrole-aggregation-controller|k3s)$/;
// Bookkeeping of controllers, the mark of a restart, and what the mutation webhook leaves.
const expected = /^metadata\.(finalizers|ownerReferences)|\.caBundle$|\/restartedAt"$|"countersign\.dev\/mutat/;

/** The fields that other managers have added to an object since the stack applied it. */
export function addedFields({ result }: AppliedObject, live: JsonObject, ownManager: string): FieldPath[] {
  const added = diffObjects(result, withoutServerFields(live)).filter(({ at, before }) => {
    const manager = before === undefined ? managerOf(live, at) : undefined;
    return manager && manager !== ownManager && !controlPlane.test(manager) && !expected.test(printFieldPath(at));
  });
  return [
    ...new Map(added.map(({ at }) => missingItem(result, at) ?? at).map((at) => [printFieldPath(at), at])).values(),
  ];
}
