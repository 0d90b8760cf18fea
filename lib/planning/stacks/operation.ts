import { isRefusal } from "@/lib/cluster/error";
import { readCheckedPlan } from "@/lib/db/documents";
import type { Revision } from "@/lib/db/revisions";
import { scalingsSince } from "@/lib/db/stack-history";
import type { Reader } from "@/lib/db/store";
import { isAutoscaled, mayBeAutoscaledTo } from "@/lib/impact/autoscaler";
import type { Reads } from "@/lib/impact/reads";
import { withField, withinAny, type FieldPath } from "@/lib/kube/field-path";
import { jsonEqual, type JsonObject } from "@/lib/kube/json";
import { uidOf } from "@/lib/kube/metadata";
import { groupOf, targetKey, type Target } from "@/lib/kube/target";
import type { AppliedObject, Apply, Step } from "@/lib/plan/plan";
import { countIn, fieldsToRemove, filledPlaceholders, ownershipIn, replicasPath, type Ownership } from "./ownership";

/** What Countersign has written to a stack's objects: the newest revision, and the counts approved since. */
export type History = {
  lastApplied(target: Target): AppliedObject | undefined;
  approvedCount(target: Target, live: JsonObject): Promise<number | undefined>;
};

/** The count that a single request's step sets. A Scale leaves out a count of zero. */
function countSetBy({ operation, fields }: Step): number | undefined {
  const field = operation.verb === "patch" && fields.find(({ at }) => jsonEqual(at, replicasPath));
  if (!field) return undefined;
  return typeof field.after === "number" ? field.after : 0;
}

/** `coming` are the steps that a sequence's earlier stages will have written. */
export function historyOf(
  store: Reader,
  cluster: string,
  revision: Revision | undefined,
  coming: Step[] = [],
): History {
  const applied = new Map(revision?.applied.map((object) => [targetKey(object.target), object]));
  let scalings: ReturnType<typeof scalingsSince> | undefined;
  return {
    lastApplied: (target) => applied.get(targetKey(target)),
    async approvedCount(target, live) {
      if (!revision) return undefined;
      const id = targetKey(target);
      const last = coming.findLast((step) => step.id === id && countSetBy(step) !== undefined);
      if (last) return countSetBy(last);
      for (const run of (await (scalings ??= scalingsSince(store, cluster, revision.requestedAt))).get(id) ?? []) {
        const step = (await readCheckedPlan(store, run)).steps.find((one) => one.id === id);
        const count = step && step.basis?.uid === uidOf(live) ? countSetBy(step) : undefined;
        if (count !== undefined) return count;
      }
      return undefined;
    },
  };
}

/** `backTo` is the history from the revision that an apply goes back to. */
export type Surroundings = { reads: Reads; history: History; backTo?: History };

/**
 * The count that an object should have, if its manifest leaves that open and it has another. Null if it should have
 * none. managedFields cannot tell: a write to `/scale` is not recorded unless the count had a manager before. So the
 * count is due as Countersign last left it.
 */
async function dueReplicas(history: History, target: Target, ownership: Ownership): Promise<number | null | undefined> {
  const { live, manifest, ignored } = ownership;
  const [last, count] = [history.lastApplied(target), countIn(live)];
  if (!last || count === undefined || (countIn(manifest) ?? countIn(last.sent)) !== undefined) return undefined;
  if (withinAny(ignored)(replicasPath)) return undefined;
  // A step that could not be dry-run has no defaults in its result.
  const atLastApply = last.dueReplicas === undefined ? countIn(last.result) : last.dueReplicas;
  const due = (await history.approvedCount(target, live)) ?? atLastApply ?? (groupOf(target) === "apps" ? 1 : null);
  return count === due ? undefined : due;
}

/** `ruledOut` are fields that a mutation rule would set, and has left to another manager. The manifest has not dropped those. */
export type Wish = Pick<Apply, "owner" | "object" | "takeOver" | "replace"> & {
  restore?: boolean;
  ruledOut?: FieldPath[];
};

/** How to apply one manifest to the object as it is now: what has to leave, and what is left alone. */
export async function applyOperation(
  surroundings: Surroundings,
  target: Target,
  { restore = false, ruledOut = [], ...wish }: Wish,
  live: JsonObject | undefined,
): Promise<Apply> {
  const hasCount = countIn(wish.object) !== undefined;
  const autoscaled = (hasCount && (await isAutoscaled(surroundings.reads, target))) || undefined;
  const operation: Apply = { verb: "apply", ...wish, autoscaled };
  if (!live) return operation;

  const { reads, history, backTo } = surroundings;
  const last = history.lastApplied(target);
  const earlier = last && ruledOut.reduce((sent, at) => withField(sent, at, undefined), last.sent);
  const ownership = ownershipIn(live, operation, earlier);

  // To drop a count keeps it. To go back to before a revision set one undoes that.
  const undoesCount = backTo && countIn(last?.sent) !== undefined;
  const resetsCount = restore || undoesCount;
  const count = countIn(live) ?? 0;
  const unrequested = await dueReplicas(undoesCount ? backTo : history, target, ownership);
  const hasMoved = hasCount ? restore && count !== countIn(wish.object) : unrequested !== undefined;
  // Without leave to look for autoscalers, an apply goes on, unless it would overrule one.
  const isAutoscalers =
    hasMoved &&
    (await mayBeAutoscaledTo(reads, target, count).catch((error: unknown) =>
      !resetsCount && isRefusal(error) ? false : Promise.reject(error),
    ));
  const due = isAutoscalers ? undefined : unrequested;

  const { takeOver } = wish;
  const dropped = fieldsToRemove(ownership);
  const remove = [
    ...(takeOver || restore ? fieldsToRemove(ownership, { takeOver, restore, result: last?.result }) : dropped),
    ...(resetsCount && due !== undefined ? [replicasPath] : []),
  ];
  const leave = [...filledPlaceholders(ownership), ...(hasCount && isAutoscalers ? [replicasPath] : [])];
  const some = <Item>(list: Item[]): Item[] | undefined => (list.length > 0 ? list : undefined);
  return {
    ...operation,
    remove: some(remove),
    dropped: some(dropped),
    leave: some(leave),
    dismiss: takeOver ? some(ownership.deployers) : undefined,
    dueReplicas: due,
  };
}
