// Two environments always differ, in replicas and host names, so a difference says nothing of which is behind. History
// does: a stack is behind when it has a version that its source has left, or a value that its source has changed since
// the last promotion. Secrets are never looked at, so no answer here depends on one.
import { diffObjects } from "@/lib/diff/diff";
import { valueAt } from "@/lib/kube/field-path";
import { splitImage } from "@/lib/kube/image";
import { jsonEqual, textAt, type JsonObject } from "@/lib/kube/json";
import { isSecret } from "@/lib/kube/masking";
import { placedContainers } from "@/lib/kube/pod-template";
import { targetKey } from "@/lib/kube/target";
import { isBatch } from "@/lib/kube/workload";
import type { AppliedObject } from "@/lib/plan/plan";
import type { Comparison, Version } from "@/lib/wire/versions";

export function imagesOf(applied: AppliedObject[], stack: string): string[] {
  const rank = ({ target }: AppliedObject): number => (isBatch(target) ? 2 : target.name === stack ? 0 : 1);
  const workloads = applied.filter(({ hook, target }) => !hook && !isSecret(target)).sort((a, b) => rank(a) - rank(b));
  const containers = workloads.flatMap(({ sent }) => placedContainers(sent));
  return [...new Set(containers.flatMap(({ container }) => textAt(container, "image") ?? []))];
}

/** The version of each thing that has one, by its name. */
function partsOf({ chart, images }: Version): Map<string, string> {
  const parts = new Map(chart ? [["chart", chart.version]] : []);
  const tags = new Map<string, Set<string>>();
  for (const { name, tag } of images.map(splitImage)) tags.set(name, (tags.get(name) ?? new Set<string>()).add(tag));
  for (const [name, all] of tags) {
    parts.set(`image ${name}`, [...all].sort().join(", "));
  }
  return parts;
}

/**
 * Of what both have, since a sidecar may be one environment's own. A commit counts only where there is nothing else: in
 * a shared repository, most commits are about something else. Undefined if they have nothing in common.
 */
export function versionDifferences(here: Version, source: Version): Comparison["differences"] | undefined {
  const theirs = partsOf(source);
  const common = [...partsOf(here)].flatMap(([name, mine]) => {
    const other = theirs.get(name);
    return other === undefined ? [] : { name, here: mine, source: other };
  });
  if (common.length === 0 && here.commit && source.commit)
    common.push({ name: "commit", here: here.commit.slice(0, 7), source: source.commit.slice(0, 7) });
  return common.length > 0 ? common.filter((part) => part.here !== part.source) : undefined;
}

export type Objects = Map<string, JsonObject>;

/** By keys that are the same for a copy of the stack in another namespace. */
export function comparableObjects(applied: AppliedObject[], namespace: string): Objects {
  const shown = applied.filter(({ target }) => !isSecret(target));
  return new Map(
    shown.map(({ target, sent }) => [
      targetKey(target.namespace === namespace ? { ...target, namespace: "" } : target),
      sent,
    ]),
  );
}

/** Whether `source` has changed something since `base` that `here` still has as it was. */
export function lacksChanges(base: Objects, source: Objects, here: Objects): boolean {
  return [...new Set([...base.keys(), ...source.keys()])].some((key) => {
    const [before, after, mine] = [base.get(key), source.get(key), here.get(key)];
    if (!before) return !mine;
    if (!after || !mine) return mine !== undefined;
    return diffObjects(before, after).some(({ at }) => jsonEqual(valueAt(mine, at), valueAt(before, at)));
  });
}
