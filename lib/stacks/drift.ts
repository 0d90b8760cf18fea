import pMap from "p-map";
import type { Planning } from "@/lib/actions/planning";
import { isClusterError } from "@/lib/cluster/error";
import type { AppliedObject } from "@/lib/db/revisions";
import type { StackId } from "@/lib/intents/stack";
import { valueAt, type FieldPath } from "@/lib/kube/field-path";
import { jsonEqual, type JsonObject } from "@/lib/kube/json";
import { managerOf } from "@/lib/kube/managed-fields";
import { cleansItselfUp } from "@/lib/kube/workload";
import type { Field } from "@/lib/plan/plan";
import { viewField } from "@/lib/plan/view";
import type { Drift, DriftedObject } from "@/lib/wire/stacks";
import { addedFields } from "./added-fields";
import { liveObjects, type ReadLive } from "./live-objects";
import { stackManager } from "@/lib/cluster/owner";
import { concurrency } from "./planning";
import { previewApply } from "./preview-apply";

/**
 * A field that the stack sent has drifted if applying again would change it, and it is no longer what the last apply
 * made of it. The first rules out another spelling, such as 1000m for 1; the second, a new rule of admission.
 */
function hasDrifted({ sent, result }: AppliedObject, { at, before, reordered }: Field): boolean {
  return valueAt(sent, at) !== undefined && (reordered === true || !jsonEqual(before, valueAt(result, at)));
}

async function driftOf(
  planning: Planning,
  owner: StackId,
  applied: AppliedObject,
  readLive: ReadLive,
): Promise<DriftedObject | string | undefined> {
  const { target, sent } = applied;
  const { steps, findings, refusal, live } = await previewApply(
    planning,
    target,
    {
      verb: "apply",
      owner,
      object: sent,
    },
    { readLive },
  );
  if (refusal && refusal.status !== 404 && (live || refusal.status === 403)) return findings[0]?.message;
  if (!live) return cleansItselfUp(sent) ? undefined : { target, missing: true, fields: [] };

  const now = (object: JsonObject, at: FieldPath): Field => ({ at, after: valueAt(object, at) });
  const fields = [
    ...(steps[0]?.fields ?? [])
      .filter((field) => hasDrifted(applied, field))
      .map((field) => ({ ...field, before: field.after, after: field.before })),
    ...addedFields(applied, live, stackManager(owner)).map((at) => now(live, at)),
  ];
  if (fields.length === 0) return undefined;
  const managerAt = ({ at, after }: Field): string | undefined =>
    after === undefined ? undefined : managerOf(live, at);
  return { target, fields: fields.map((field) => ({ ...viewField(target, field), manager: managerAt(field) })) };
}

/** How the cluster departs from a revision. It only reads and dry-runs. */
export async function findDrift(planning: Planning, owner: StackId, applied: AppliedObject[]): Promise<Drift> {
  const checkedAt = new Date().toISOString();
  const readLive = liveObjects(
    planning.cluster,
    owner,
    applied.map(({ target }) => target),
  );
  const found: (DriftedObject | string | undefined)[] = await pMap(
    applied,
    (object) => driftOf(planning, owner, object, readLive),
    {
      concurrency: concurrency / 4,
    },
  ).catch((error: unknown) => (isClusterError(error) ? [error.message] : Promise.reject(error)));
  const objects = found.filter((one) => typeof one === "object");
  const error = found.find((one) => typeof one === "string");
  return { state: objects.length > 0 ? "drifted" : error ? "unknown" : "in-sync", checkedAt, error, objects };
}
