import { canonicalJson } from "@/lib/kube/json-text";
import { targetKey } from "@/lib/kube/target";
import { matchOf } from "./match";
import type { Plan } from "./plan";

/**
 * What an approval is about, as the text that the digest is made from. Two plans of an unchanged cluster give the same
 * text. Findings are left out, because each viewer may see different ones.
 */
export function digestText(
  cluster: string,
  { steps, clusterIdentity }: Pick<Plan, "steps" | "clusterIdentity">,
): string {
  const reviewed = steps
    .filter((step) => !matchOf(step))
    .map(({ target, effect, basis, fields }) => [
      targetKey(target),
      basis?.uid,
      effect,
      fields.map(({ at, before, after, deferred, autoscaled, restartTime }) => ({
        at,
        before: autoscaled || restartTime ? undefined : before,
        after: deferred ? undefined : after,
      })),
    ]);
  const matched = steps.flatMap((step) => matchOf(step) ?? []).sort();
  return canonicalJson([cluster, clusterIdentity, [...reviewed, ...matched]]);
}
