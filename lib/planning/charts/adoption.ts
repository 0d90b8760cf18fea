/** What becomes of a Helm release's objects when a stack of its name takes its place. */
import { underServedVersion, type Cluster } from "@/lib/cluster/cluster";
import type { Reader } from "@/lib/db/store";
import { objectsOfRelease, revisionsOf, type HelmRelease } from "@/lib/helm/releases";
import { gather } from "@/lib/impact/gather";
import { textAt } from "@/lib/kube/json";
import { nameOf } from "@/lib/kube/metadata";
import { describeTarget, distinctTargets, targetKey, targetSchema, typeOf, type Target } from "@/lib/kube/target";
import type { Finding } from "@/lib/plan/finding";
import { isProblem } from "@/lib/plan/problem";
import type { Planning, KnownStack } from "@/lib/planning/preview/planning";
import { inventoryOf } from "@/lib/planning/stacks/records";

async function targetsOf(cluster: Cluster, release: HelmRelease): Promise<Target[]> {
  const objects = (await Promise.all(revisionsOf(release).map(objectsOfRelease))).flat();
  const targets = await gather(objects, async (object) => {
    const namespace = textAt(object, "metadata", "namespace") || release.namespace;
    const { data: named } = targetSchema.safeParse({ ...typeOf(object), namespace, name: nameOf(object) });
    // An old release may name a version that the cluster no longer serves.
    const target = named && (await underServedVersion(cluster, named));
    return target ? [target] : [];
  });
  return distinctTargets(targets);
}

/** A stack may have a release's name by chance, and a first apply that stopped halfway has adopted nothing. */
export async function hasAdopted(
  store: Reader,
  cluster: Cluster,
  stack: KnownStack | undefined,
  release: HelmRelease,
): Promise<boolean> {
  if (!stack || stack.deleted || stack.revision === 0) return false;
  const inventory = await inventoryOf(store, stack);
  return (await targetsOf(cluster, release)).some((target) => inventory.has(targetKey(target)));
}

/** Names each object of the release that exists and is not among the stack's. */
export async function leftBehind(
  planning: Planning,
  release: HelmRelease,
  own: { target: Target }[],
): Promise<Finding[]> {
  const keys = new Set(own.map(({ target }) => targetKey(target)));
  const others = (await targetsOf(planning.cluster, release)).filter((target) => !keys.has(targetKey(target)));
  return gather(others, async (target): Promise<Finding[]> => {
    const warn = (message: string): Finding[] => [{ code: "left-behind", severity: "warning", target, message }];
    try {
      planning.authorise(target, "viewer");
    } catch (error) {
      if (!isProblem(error)) throw error;
      const message = `The Helm release ${release.name} has a ${target.kind} outside your grants that is not in the stack. It stays as it is.`;
      return [{ code: "left-behind", severity: "warning", message }];
    }
    if (!(await planning.reads.get(target))) return [];
    return warn(
      `${describeTarget(target)} is of the Helm release ${release.name}, and is not in the stack. It stays as it is, and nothing will update or prune it. If it is not needed, request its deletion.`,
    );
  });
}

function unfinished(release: HelmRelease): Finding[] {
  const { name, revision, status } = release.attempt ?? release;
  if (status === "deployed") return [];
  const state = status === "failed" ? "failed" : `is ${status}, so Helm may still be at work`;
  const masks = release.attempt
    ? ` Masks stand for the values of revision ${release.revision}, the last that was deployed.`
    : "";
  const message = `Revision ${revision} of the Helm release ${name} ${state}. It may be partly applied.${masks}`;
  return [{ code: "release-unfinished", severity: "warning", message }];
}

/** `rendered` are the objects that the chart makes now. */
export async function adoptionFindings(
  planning: Planning,
  release: HelmRelease | undefined,
  rendered: { target: Target }[],
): Promise<Finding[]> {
  if (!release) return [];
  // A rendered target has the stack's namespace even if its kind takes none.
  const own = await gather(rendered, async ({ target }) => [
    { target: (await underServedVersion(planning.cluster, target)) ?? target },
  ]);
  return [...unfinished(release), ...(await leftBehind(planning, release, own))];
}
