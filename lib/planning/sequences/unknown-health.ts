import { healthFactsOf, unlessRefused } from "@/lib/cluster/health-facts";
import { isServerKind } from "@/lib/health/built-in";
import { healthOf } from "@/lib/health/object";
import { gather } from "@/lib/impact/gather";
import { isKind, describeTarget } from "@/lib/kube/target";
import type { Finding } from "@/lib/plan/finding";
import { isRemoval, type Step } from "@/lib/plan/plan";
import type { Planning } from "@/lib/planning/preview/planning";

/** Of the server's own kinds, only an Ingress can stay silent for good. */
const mayBeSilent = ({ target }: Step): boolean =>
  !isServerKind(target) || isKind(target, "networking.k8s.io", "Ingress");

/** Names the objects of a stage that the wait for its health, and its soak, can prove nothing about. */
export function unknownHealthFindings(
  { cluster, config, reads }: Planning,
  steps: Step[],
  soak: string | undefined,
): Promise<Finding[]> {
  const watched = steps.filter((step) => !step.hook && !isRemoval(step.effect) && mayBeSilent(step));
  return gather(watched, async ({ target, effect, after }): Promise<Finding[]> => {
    const live = effect === "create" ? undefined : await unlessRefused(reads.get(target));
    const object = live ?? after;
    if (!object) return [];
    const facts = await healthFactsOf(cluster, reads.get, object);
    const { health, detail } = healthOf(object, { ...facts, rules: config.health, faultsBefore: Infinity });
    if (health !== "unknown") return [];
    const why = live
      ? `is unknown: ${detail}. Unless that changes`
      : "is not known yet. If nothing comes to report on it";
    const what = soak ? `the soak of ${soak} proves nothing about it` : "the next stage starts without proof of it";
    const message = `The health of ${describeTarget(target)} ${why}, ${what}.`;
    return [{ code: "health-unknown", severity: soak ? "warning" : "info", target, message, passing: true }];
  });
}
