import type { Difference } from "@/lib/diff/diff";
import type { JsonObject } from "@/lib/kube/json";
import { targetKey, type Target } from "@/lib/kube/target";
import type { Finding } from "./finding";

export type Effect = "create" | "update" | "replace" | "delete" | "evict" | "unchanged";
export type Risk = "low" | "medium" | "high";

/** How to write to a target. It holds nothing that depends on the moment, so it can be previewed again and again. */
export type Operation =
  | {
      verb: "patch";
      subresource?: "scale";
      /** A JSON merge patch. */
      patch: JsonObject;
      /** A field that gets the time of the write. */
      timestampAt?: string[];
      /** An autoscaler moves the patched fields, so their earlier values may differ from those reviewed. */
      autoscaled?: true;
    }
  | { verb: "delete" }
  | { verb: "evict" };

export type Field = Difference & {
  /** The new value only exists at execution, so it is left out of the digest and of comparisons. */
  deferred?: true;
  /** The same for the earlier value, which an autoscaler moves. */
  autoscaled?: true;
};

/** The state of an object that a write is made against. The cluster refuses the write if it has moved on. */
export type Basis = { uid: string; resourceVersion: string; generation?: number };

/** One write to one target. Values are in clear here: `viewPlan` masks them on the way out. */
export type Step = {
  id: string;
  target: Target;
  operation: Operation;
  effect: Effect;
  /** Whether the cluster accepted a dry run of the write. */
  verified: boolean;
  basis?: Basis;
  fields: Field[];
  before?: JsonObject;
  after?: JsonObject;
};

/** What a planner produces. */
export type Draft = { title: string; steps: Step[]; findings: Finding[] };

export type Plan = Draft & { digest: string; risk: Risk; riskReasons: string[] };

export function isRemoval(effect: Effect): boolean {
  return effect === "delete" || effect === "evict";
}

export function writingSteps(plan: Pick<Draft, "steps">): Step[] {
  return plan.steps.filter(({ effect }) => effect !== "unchanged");
}

/** A plan writes to a target once, so its identity serves. That keeps a step's id the same in every plan. */
export function stepIdOf(target: Target): string {
  return targetKey(target);
}

export function subresourceOf(operation: Operation): string | undefined {
  return operation.verb === "patch" ? operation.subresource : undefined;
}
