import { blocked, type Planning, type Preview } from "@/lib/actions/planning";
import { conflictTries, refusalFinding, warningFindings } from "@/lib/actions/preview";
import type { Cluster } from "@/lib/cluster/cluster";
import { isRefusal, type ClusterError } from "@/lib/cluster/error";
import { readObject } from "@/lib/cluster/read";
import { dryRun, type Written } from "@/lib/cluster/write";
import { diffObjects } from "@/lib/diff/diff";
import { printFieldPath } from "@/lib/kube/field-path";
import type { JsonObject } from "@/lib/kube/json";
import { isTerminating, withoutServerFields } from "@/lib/kube/metadata";
import { describeTarget, type Target } from "@/lib/kube/target";
import type { Apply, Field, Step, Write } from "@/lib/plan/plan";
import { applyWrite, restoringWrite } from "./apply-write";
import { bareStep, stepByBody } from "./by-body";
import { conflictFindings, conflictsOf, type Conflict } from "./conflicts";
import { isUnsent, markDeferred } from "./deferred";
import type { ReadLive } from "./live-objects";
import type { Recall } from "./recent-dry-runs";
import { previewReplace } from "./replace";

/** With `refusal`, the step is unverified and its finding is a blocker. Only the whole plan can tell if that is right. */
export type ApplyPreview = Preview & { refusal?: ClusterError; live?: JsonObject };

/** What a plan of many objects may know already. It serves the first try only: after a conflict, the cluster is asked. */
type Known = { readLive?: ReadLive; recall?: Recall };

type Tried = Written & { write: Write; conflicts: Conflict[] };

/** Conflicts are forced here to show their result. Whether the write may force them is for their findings to say. */
async function tryApply(cluster: Cluster, write: Write): Promise<Tried> {
  try {
    return { ...(await dryRun(cluster, write)), write, conflicts: [] };
  } catch (error) {
    const conflicts = conflictsOf(error);
    if (conflicts.length === 0 || write.force) throw error;
    return { ...(await tryApply(cluster, { ...write, force: true })), conflicts };
  }
}

function markAutoscaled(field: Field): Field {
  // An autoscaler never goes to zero, so a zero was somebody's decision.
  return printFieldPath(field.at) === "spec.replicas" && field.before ? { ...field, autoscaled: true } : field;
}

async function dryRunApply(cluster: Cluster, target: Target, operation: Apply, live?: JsonObject): Promise<Preview> {
  let tried = await tryApply(cluster, applyWrite(target, operation, live));
  const sent = tried.write.body;
  if (live && operation.remove?.length) {
    const write = restoringWrite(tried.write, tried.object, operation.remove);
    tried = { ...tried, ...(await dryRun(cluster, write)), write };
  }
  const bare = bareStep(target, operation, live);
  const after = withoutServerFields(tried.object);
  const changed = diffObjects(bare.before, after);
  const mayBeRandom = changed.some((field) => isUnsent(sent, field));
  const other = mayBeRandom ? withoutServerFields((await dryRun(cluster, tried.write)).object) : after;
  const fields = markDeferred(target, sent, operation.autoscaled ? changed.map(markAutoscaled) : changed, other);

  const step: Step = { ...bare, verified: true, fields, after, write: tried.write };
  if (fields.every(({ deferred }) => deferred)) {
    return { steps: [{ ...step, effect: "unchanged", fields: [], before: undefined, write: undefined }], findings: [] };
  }
  const findings = [...conflictFindings(tried.conflicts, step, operation), ...warningFindings(target, tried.warnings)];
  return { steps: [step], findings };
}

/** Asks the cluster what applying one object would do. The planner uses it, and so does the executor. */
export async function previewApply(
  planning: Planning,
  target: Target,
  operation: Apply,
  known: Known = {},
): Promise<ApplyPreview> {
  planning.authorise(target);
  for (let attempt = 1; ; attempt += 1) {
    let live: JsonObject | undefined;
    const { readLive, recall } = attempt === 1 ? known : {};
    try {
      live = await (readLive ? readLive(target) : readObject(planning.cluster, target));
      if (live && isTerminating(live)) {
        return blocked("being-deleted", `${describeTarget(target)} is being deleted. Wait until it is gone.`, target);
      }
      const ask = (): Promise<Preview> => dryRunApply(planning.cluster, target, operation, live);
      return { ...(await (recall ? recall({ target, operation, live }, ask) : ask())), live };
    } catch (error) {
      if (!isRefusal(error)) throw error;
      const movedOn = error.status === 409 || error.causes.some(({ field }) => field === "metadata.uid");
      if (movedOn && attempt < conflictTries) continue;
      const replace = live && error.status === 422 && (await previewReplace(planning, target, operation, live, error));
      if (replace) return { ...replace, live };
      const steps = [stepByBody(target, operation, live)];
      return { steps, findings: [refusalFinding(target, error)], refusal: error, live };
    }
  }
}
