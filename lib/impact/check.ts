// What a check is, and what it works with: the steps, and the objects as the plan leaves them.
import type { Cluster } from "@/lib/cluster/cluster";
import { isClusterError } from "@/lib/cluster/error";
import type { Config } from "@/lib/config/schema";
import type { Reader } from "@/lib/db/store";
import { numberAt, objectAt, textAt, type JsonObject } from "@/lib/kube/json";
import { isTerminating, nameOf } from "@/lib/kube/metadata";
import { isKind, targetKey, type Target } from "@/lib/kube/target";
import { withMetadata } from "@/lib/plan/attempt";
import type { Finding } from "@/lib/plan/finding";
import { findingKinds, type FindingCode } from "@/lib/plan/finding-codes";
import { type Step, subresourceOf, writingSteps } from "@/lib/plan/plan";
import type { Reads } from "./reads";

export type Planned = { cluster: Cluster; config: Config; reads: Reads; steps: Step[] };

/** `blocked` holds the ids of the steps that have a blocker. What they would write may not even be valid. */
export type Inquiry = Planned & {
  store: Reader;
  blocked: Set<string>;
  occasion?: { purpose: string; replaces?: () => Promise<{ id: string }[]> };
};

/** It looks at steps, never intents, so it applies to every request that can cause the harm. */
export type Check = {
  /** Completes "Could not check …". */
  question: string;
  /** What it looks for. The catalogue says what it means for each of them that the check fails. */
  finds: FindingCode[];
  run(inquiry: Inquiry): Promise<Finding[]> | Finding[];
};

/** The steps that write, less those with a blocker. */
export function validSteps(inquiry: Inquiry): Step[] {
  return writingSteps(inquiry).filter(({ id }) => !inquiry.blocked.has(id));
}

export function unanswered(question: string, why: string): Finding {
  const message = `Could not check ${question}, so do not assume that all is well. ${why}`;
  return { code: "check-failed", severity: "warning", message, check: question };
}

export function checkFailed(question: string, error: unknown, finds: FindingCode[] = []): Finding {
  if (!isClusterError(error)) throw error;
  if (!finds.some((code) => findingKinds.get(code)?.ifUnchecked)) return unanswered(question, error.message);
  return { ...unanswered(question, `${error.message} Without that answer, it takes an admin.`), mayEscalate: true };
}

/** Works something out once for a plan and the same arguments, however many checks ask. */
export function oncePerPlan<Given extends Pick<Planned, "steps">, Args extends (string | undefined)[], Result>(
  work: (given: Given, ...args: Args) => Result,
): (given: Given, ...args: Args) => Result {
  const plans = new WeakMap<Step[], Map<string, Result>>();
  return (given, ...args) => {
    const results = plans.get(given.steps) ?? new Map<string, Result>();
    plans.set(given.steps, results);
    const result = results.get(args.join("/")) ?? work(given, ...args);
    results.set(args.join("/"), result);
    return result;
  };
}

const stepsByTarget = oncePerPlan(
  ({ steps }: Pick<Planned, "steps">) => new Map(steps.map((step) => [targetKey(step.target), step])),
);

export function stepOn(plan: Pick<Planned, "steps">, target: Target): Step | undefined {
  const step = stepsByTarget(plan).get(targetKey(target));
  return step?.effect === "unchanged" ? undefined : step;
}

/** The whole object that a step leaves. A step holds no status, and a step on `/scale` holds only the Scale. */
export function resultOf({ target, operation, effect, after }: Step, live?: JsonObject): JsonObject | undefined {
  if (!after) return undefined;
  if (subresourceOf(operation)) {
    return live && { ...live, spec: { ...objectAt(live, "spec"), replicas: numberAt(after, "spec", "replicas") ?? 0 } };
  }
  const placed = withMetadata(after, { namespace: target.namespace });
  return live?.status && effect !== "replace" ? { ...placed, status: live.status } : placed;
}

/** The objects of one kind as they will be once the whole plan is written. */
export const listAfter = oncePerPlan(
  async ({ reads, steps }: Planned, group: string, kind: string, namespace: string | undefined) => {
    const keyOf = (object: JsonObject): string => `${textAt(object, "metadata", "namespace") ?? ""}/${nameOf(object)}`;
    const objects = new Map((await reads.list(group, kind, namespace)).map((object) => [keyOf(object), object]));
    for (const step of steps) {
      const { target } = step;
      if (!isKind(target, group, kind) || (namespace !== undefined && target.namespace !== namespace)) continue;
      const key = `${target.namespace ?? ""}/${target.name}`;
      const result = resultOf(step, objects.get(key));
      if (result) objects.set(key, result);
      else objects.delete(key);
    }
    return [...objects.values()];
  },
);

/** One object as it will be. Undefined if it will be gone, or on its way out. */
export async function getAfter(plan: Planned, target: Target): Promise<JsonObject | undefined> {
  const step = stepsByTarget(plan).get(targetKey(target));
  if (step && !subresourceOf(step.operation)) return resultOf(step);
  const live = await plan.reads.get(target);
  if (!live || isTerminating(live)) return undefined;
  return step ? resultOf(step, live) : live;
}
