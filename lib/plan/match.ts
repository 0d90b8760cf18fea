import { targetKey, type Target } from "@/lib/kube/target";
import type { Finding } from "./finding";
import type { Draft, Step } from "./plan";

type Comparable = Pick<Draft, "steps" | "findings">;
/** A reviewed eviction, or a Pod that one could stand for. */
type Matchable = { uid: string | undefined; match: string | undefined };

export function matchOf({ operation }: Pick<Step, "operation">): string | undefined {
  return operation.verb === "evict" ? operation.match : undefined;
}

/** Gives each reviewed eviction at most one Pod: its own, or else one that took its place. The rest were not reviewed. */
export function pairUp<Slot extends Matchable, Pod extends Matchable>(
  slots: Slot[],
  pods: Pod[],
): { pairs: Map<Slot, Pod>; rest: Pod[] } {
  const pairs = new Map<Slot, Pod>();
  const rest = new Set(pods);
  for (const by of ["uid", "match"] as const) {
    for (const slot of slots.filter((each) => !pairs.has(each))) {
      const pod = [...rest].find((each) => each[by] === slot[by]);
      if (pod && rest.delete(pod)) pairs.set(slot, pod);
    }
  }
  return { pairs, rest: [...rest] };
}

function matchable({ steps }: Comparable): (Matchable & { step: Step })[] {
  return steps.filter(matchOf).map((step) => ({ uid: step.basis?.uid, match: matchOf(step), step }));
}

/** A finding about one of a controller's Pods is the same finding when it is about that Pod's replacement. */
function findingsByMatch(plan: Comparable): Finding[] {
  const aliases = new Map(matchable(plan).map(({ step, match }) => [step.id, match]));
  const alias = (target: Target): Target => ({ ...target, name: aliases.get(targetKey(target)) ?? target.name });
  return plan.findings.map(({ target, related, ...finding }) => ({
    ...finding,
    target: target && alias(target),
    related: related && [...new Map(related.map(alias).map((each) => [targetKey(each), each])).values()],
  }));
}

/** A reviewed plan and a fresh one, less the evictions that the review covers. What remains is compared by target. */
export function withoutMatched(reviewed: Comparable, fresh: Comparable): [Comparable, Comparable] {
  const { pairs } = pairUp(matchable(reviewed), matchable(fresh));
  const covered = new Set([...pairs.values()].map(({ step }) => step));
  return [
    { steps: reviewed.steps.filter((step) => !matchOf(step)), findings: findingsByMatch(reviewed) },
    { steps: fresh.steps.filter((step) => !covered.has(step)), findings: findingsByMatch(fresh) },
  ];
}
