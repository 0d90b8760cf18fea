import { conflictTries } from "@/lib/actions/preview";
import { isRefusal } from "@/lib/cluster/error";
import { readObject } from "@/lib/cluster/read";
import { commit } from "@/lib/cluster/write";
import type { JsonObject } from "@/lib/kube/json";
import { absorbManagers } from "@/lib/kube/managed-fields";
import { resourceVersionOf, uidOf } from "@/lib/kube/metadata";
import type { Write } from "@/lib/plan/plan";
import type { Writer } from "./writer";

/**
 * Makes the stack the owner of what `kubectl apply` set, so that a field that leaves the manifest leaves the object.
 * It changes only managedFields, and repeating it changes nothing. Answers with a note if the cluster refused.
 */
export async function absorb(
  { planning, changeId }: Writer,
  write: Write,
  written: JsonObject,
): Promise<string | undefined> {
  const { target, manager, absorb: absorbed } = write;
  if (!manager || !absorbed) return undefined;
  const cluster = { ...planning.cluster, changeId };
  let object: JsonObject | undefined = written;
  for (let attempt = 1; object && uidOf(object) === uidOf(written); attempt += 1) {
    const managedFields = absorbManagers(object, manager, absorbed);
    if (!managedFields) break;
    const metadata = { uid: uidOf(object), resourceVersion: resourceVersionOf(object), managedFields };
    try {
      await commit(cluster, { verb: "patch", target, manager, body: { metadata } });
      break;
    } catch (error) {
      if (!isRefusal(error)) throw error;
      if (error.status !== 409 || attempt === conflictTries) {
        return `Its fields keep their earlier owner, so removing one from the manifest will not remove it. ${error.message}`;
      }
      object = await readObject(cluster, target);
    }
  }
  return undefined;
}
