import { resourceOf, type Cluster } from "@/lib/cluster/cluster";
import { listObjects, readObject } from "@/lib/cluster/read";
import { numberAt, textAt } from "@/lib/kube/json";
import { controllerOf, uidOf } from "@/lib/kube/metadata";
import { isKind, parseTarget } from "@/lib/kube/target";
import type { Attempt } from "@/lib/plan/attempt";

const clockSkewMs = 60_000;

/**
 * Whether a Job that is not there may have been created, have run, and been deleted again by its CronJob. That takes a
 * history limit of zero, a later Job to push it out, or the end of the CronJob itself.
 */
export async function mayHaveLeftHistory(cluster: Cluster, { write, at }: Attempt): Promise<boolean> {
  const owner = controllerOf(write.body);
  if (at === undefined || !owner || !isKind(owner, "batch", "CronJob")) return false;
  const { namespace } = write.target;
  const cronJob = await readObject(
    cluster,
    parseTarget({ apiVersion: owner.apiVersion, kind: owner.kind, namespace, name: owner.name }),
  );
  const limits = ["successfulJobsHistoryLimit", "failedJobsHistoryLimit"].map((key) => numberAt(cronJob, "spec", key));
  if (uidOf(cronJob) !== owner.uid || limits.includes(0)) return true;
  const jobs = await listObjects(cluster, await resourceOf(cluster, write.target), namespace);
  return jobs.some(
    (job) =>
      controllerOf(job)?.uid === owner.uid &&
      Date.parse(textAt(job, "metadata", "creationTimestamp") ?? "") > Date.parse(at) - clockSkewMs,
  );
}
