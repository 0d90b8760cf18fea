import { isBuiltInGroup, type ApiResource } from "@/lib/kube/resource";
import { groupOf, isKind } from "@/lib/kube/target";
import { ruleGroup, ruleKind } from "./definition";
import type { Rule } from "./rule";

type IsBuiltIn = (kind: string) => boolean;

/** The context's `isBuiltIn`, from a cluster's discovery. */
export function builtInKinds(resources: Pick<ApiResource, "group" | "kind">[]): IsBuiltIn {
  const kinds = new Set(resources.filter(({ group }) => isBuiltInGroup(group)).map(({ kind }) => kind));
  return (kind) => kinds.has(kind);
}

const commonKinds = new Set(
  `ClusterRole ClusterRoleBinding ConfigMap CronJob DaemonSet Deployment Endpoints Event HorizontalPodAutoscaler Ingress
   Job Lease LimitRange Namespace NetworkPolicy Node PersistentVolume PersistentVolumeClaim Pod PodDisruptionBudget
   ReplicaSet ResourceQuota Role RoleBinding Secret Service ServiceAccount StatefulSet StorageClass`.split(/\s+/),
);

/** Stands in for discovery in a preview that has no cluster. */
export const isCommonKind: IsBuiltIn = (kind) => commonKinds.has(kind);

/** Whether the rule names this kind. Without `isBuiltIn`, a bare name may mean the kind of any group. */
export function mayMatch(rule: Rule, type: { apiVersion: string; kind: string }, isBuiltIn?: IsBuiltIn): boolean {
  const group = groupOf(type);
  const { kinds } = rule.match;
  if (isKind(type, ruleGroup, ruleKind)) return false;
  if (kinds.includes(`${type.kind}.${group}`)) return true;
  return kinds.includes(type.kind) && (isBuiltInGroup(group) || !isBuiltIn?.(type.kind));
}
