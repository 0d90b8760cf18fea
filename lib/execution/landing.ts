import type { Cluster } from "@/lib/cluster/cluster";
import { readSubject } from "@/lib/cluster/subject";
import { isTerminating } from "@/lib/kube/metadata";
import type { Attempt } from "@/lib/plan/attempt";
import { fieldInPlace } from "@/lib/plan/compare";

export type Landing = "landed" | "not-landed" | "unknown";

/** What became of a request whose answer never came, judged by the object as it is now. */
export async function checkLanding(cluster: Cluster, { write, basis, expected }: Attempt): Promise<Landing> {
  const subject = await readSubject(cluster, write.target, write.subresource);
  const sameObject = subject !== undefined && subject.basis.uid === basis.uid;
  // A removal cannot be undone, so an object that is still there was never removed.
  if (write.verb !== "patch") return !sameObject || isTerminating(subject.live) ? "landed" : "not-landed";

  if (!sameObject) return "unknown";
  if (subject.basis.resourceVersion === basis.resourceVersion) return "not-landed";
  if (expected.every((field) => fieldInPlace(field, subject.document))) return "landed";
  // The result is not there. To have landed and been overwritten, the spec must have changed at least twice.
  const [then, now] = [basis.generation, subject.basis.generation];
  const changesSpec = expected.some(({ at }) => at[0] === "spec");
  return changesSpec && then !== undefined && now !== undefined && now - then < 2 ? "not-landed" : "unknown";
}
