import { dig } from "@/lib/kube/json";
import type { Permission } from "@/lib/kube/permission";
import type { Cluster } from "./cluster";
import { objectOfAnswer } from "./read";

/** Asks whether Countersign's own account has a permission. Every account may ask, and nothing is stored. */
export async function isPermitted(cluster: Cluster, permission: Permission): Promise<boolean> {
  const apiVersion = "authorization.k8s.io/v1";
  const spec = "path" in permission ? { nonResourceAttributes: permission } : { resourceAttributes: permission };
  const answer = await cluster.transport.send({
    method: "POST",
    path: `/apis/${apiVersion}/selfsubjectaccessreviews`,
    // So that the cluster's audit log shows no write without an approval.
    query: { dryRun: "All" },
    body: { apiVersion, kind: "SelfSubjectAccessReview", spec },
    repeatable: true,
    changeId: cluster.changeId,
    identity: cluster.identity,
  });
  return dig(objectOfAnswer(cluster, answer), "status", "allowed") === true;
}
