/** What an apply's plan makes of its stack's records: for the run that stores them, and for a later stage's preview. */
import type { Revision, RevisionContents } from "@/lib/db/revisions";
import { findStack } from "@/lib/db/stacks";
import type { Reader } from "@/lib/db/store";
import { filesIn, isSameStack } from "@/lib/intents/stack";
import type { ManifestFile } from "@/lib/kube/manifest";
import { isKind, targetKey, type Place } from "@/lib/kube/target";
import type { AppliedObject, Plan, StackEffect } from "@/lib/plan/plan";
import type { EarlierPart, KnownStack } from "@/lib/planning/preview/planning";
import { maskOnThread } from "@/lib/runtime/manifest-thread";
import { distinctPlaces } from "@/lib/workflow/places";
import { originOf, type StackApply } from "./origin";
import { inventoryOf } from "./records";

function appliedObjects({ steps, stack }: Plan): AppliedObject[] {
  const applied = steps.flatMap(({ target, operation, after, hook }): AppliedObject[] => {
    if (operation.verb !== "apply" || hook) return [];
    const { object, dueReplicas } = operation;
    return [{ target, sent: object, result: after ?? object, dueReplicas }];
  });
  return [...applied, ...(stack?.leftOut ?? [])];
}

/** The Namespaces that a promotion left out. A rollback would adopt them from the revision's manifests. */
function namespacesLeftOut({ revision, promote }: StackApply, { steps, findings }: Plan): string[] {
  if (!revision?.of && !promote) return [];
  const named = findings.flatMap(({ code, target }) => (code === "left-out" && target ? target : []));
  return named
    .filter((target) => isKind(target, "", "Namespace") && !steps.some(({ id }) => id === targetKey(target)))
    .map(({ name }) => name);
}

/** `masked` are the intent's own files, if they have been masked already. */
export async function contentsOf(
  store: Reader,
  intent: StackApply,
  plan: Plan,
  masked?: ManifestFile[],
): Promise<RevisionContents> {
  async function maskedFiles(): Promise<ManifestFile[]> {
    if (masked && !plan.stack?.files) return masked;
    const files = plan.stack?.files ?? filesIn(intent) ?? (await originOf({ store }, intent)).files;
    return maskOnThread(files, namespacesLeftOut(intent, plan));
  }
  return { files: await maskedFiles(), applied: appliedObjects(plan), chart: plan.stack?.chart?.record };
}

/** Seeing a stack takes a grant on everywhere that it has had objects. */
export function placesAfter(earlier: Place[] | undefined, { id, leftOut = [] }: StackEffect, { steps }: Plan): Place[] {
  const reached = [id, ...[...steps, ...leftOut].map(({ target }) => target)];
  return distinctPlaces([...(earlier ?? []), ...reached.map(({ namespace }) => ({ cluster: id.cluster, namespace }))]);
}

// Several later parts can rest on one, and masking takes as long as the manifests are large.
const contents = new WeakMap<Plan, Promise<RevisionContents>>();

async function afterPart(
  store: Reader,
  stack: KnownStack | undefined,
  { asked: [intent], plan }: EarlierPart,
  effect: StackEffect,
): Promise<KnownStack> {
  const inventory = await inventoryOf(store, stack);
  for (const { target, operation, basis } of plan.steps.filter(({ hook }) => !hook)) {
    if (operation.verb === "apply") inventory.set(targetKey(target), { target, uid: null });
    else if (basis) inventory.delete(targetKey(target));
  }
  for (const key of effect.released) inventory.delete(key);
  const revisions = new Map(stack?.coming?.revisions);
  const revision = (stack?.revision ?? 0) + Number(intent.type === "stack-apply");
  if (intent.type === "stack-apply")
    revisions.set(revision, async (): Promise<Revision> => {
      const made = contents.get(plan) ?? contentsOf(store, intent, plan);
      contents.set(plan, made);
      const now = new Date();
      return { ...(await made), promoted: effect.promoted, createdAt: now, requestedAt: now, isDeletedSince: false };
    });
  return {
    // No stored stack has the number 0.
    number: stack?.number ?? 0,
    id: effect.id,
    clusterIdentity: plan.clusterIdentity,
    places: placesAfter(stack?.places, effect, plan),
    revision,
    deleted: intent.type !== "stack-apply",
    objectCount: inventory.size,
    coming: { revisions, inventory },
  };
}

/** The stacks that these parts apply or delete, as they will leave them. */
export async function comingStacks(store: Reader, earlier: EarlierPart[]): Promise<KnownStack[]> {
  let stacks: KnownStack[] = [];
  for (const part of earlier) {
    const effect = part.plan.stack;
    if (!effect) continue;
    const known = stacks.find(({ id }) => isSameStack(id, effect.id));
    const after = await afterPart(store, known ?? (await findStack(store, effect.id)), part, effect);
    stacks = [...stacks.filter((stack) => stack !== known), after];
  }
  return stacks;
}
