/**
 * Which manifests an apply means: those that were typed, a pinned commit's, or a revision's, of this stack or another.
 * An edit is merged with the revisions that came after the one that it began from.
 */
import { isOwnedBy } from "@/lib/cluster/owner";
import { type Revision, type RevisionContents } from "@/lib/db/revisions";
import { type InventoryItem } from "@/lib/db/stacks";
import type { Reader } from "@/lib/db/store";
import { gather } from "@/lib/impact/gather";
import type { Reads } from "@/lib/impact/reads";
import type { IntentOf, PinnedIntent } from "@/lib/intents/intent";
import { filesIn, stackName, type StackId } from "@/lib/intents/stack";
import { withField } from "@/lib/kube/field-path";
import { member, objectAt, type JsonObject } from "@/lib/kube/json";
import type { ManifestFile } from "@/lib/kube/manifest";
import { isSecret } from "@/lib/kube/masking";
import { describeTarget, isKind, parseTarget, targetKey, type Target } from "@/lib/kube/target";
import { addNamespace, moveToNamespace } from "@/lib/manifests/edit";
import { printDocument } from "@/lib/manifests/print";
import type { ChartRecord } from "@/lib/plan/chart";
import type { Finding } from "@/lib/plan/finding";
import { namePrefixOf } from "@/lib/plan/hooks";
import { Problem } from "@/lib/plan/problem";
import type { Planning, KnownStack } from "@/lib/planning/preview/planning";
import { yieldIfBusy } from "@/lib/runtime/event-loop";
import { mergeOnThread, readOnThread } from "@/lib/runtime/manifest-thread";
import type { Entry } from "./entries";
import { knownStack, revisionOf, type Records } from "./records";

export type StackApply = PinnedIntent<IntentOf<"stack-apply">>;

/** The manifests that an intent means, and the Secrets that masks in them stand for. `revision` is the one that they are from. */
export type Origin = { files: ManifestFile[]; secrets: JsonObject[]; revision?: Revision; chart?: ChartRecord };

export function secretsOf(revision: RevisionContents | undefined): JsonObject[] {
  return (revision?.applied ?? []).filter(({ target }) => isSecret(target)).map(({ sent }) => sent);
}

async function originInRevision(records: Records, source: StackId, number: number, namespace: string): Promise<Origin> {
  const stack = await knownStack(records, source);
  const revision = stack && (await revisionOf(records.store, stack, number));
  if (!revision)
    throw new Problem("not-found", `The stack ${stackName(source)} in ${source.cluster} has no revision ${number}.`);
  const { files, chart } = revision;
  if (source.namespace === namespace || chart) return { files, secrets: secretsOf(revision), revision, chart };
  const move = (object: JsonObject): JsonObject => moveToNamespace(object, source.namespace, namespace);
  const documents: string[] = [];
  for (const { object } of (await readOnThread(revision.files)).manifests) {
    await yieldIfBusy();
    documents.push(
      printDocument(move(namePrefixOf(object) ? withField(object, ["metadata", "name"], undefined) : object)),
    );
  }
  return { files: [{ path: "", content: documents.join("---\n") }], secrets: secretsOf(revision).map(move) };
}

/** The caller has checked that the requester may use the stack that a revision is taken from. */
export async function originOf(records: Records, intent: StackApply): Promise<Origin> {
  const { revision, pinned } = intent;
  if (revision) return originInRevision(records, revision.of ?? intent, revision.number, intent.namespace);
  const files = filesIn(intent) ?? pinned?.files;
  if (!files) throw new Error("The Git source was not pinned before planning.");
  // What is in Git is taken at its word. Only a person who edits a stack has been shown masks.
  const mayHoldMasks = !pinned && files.some(({ content }) => content.includes("(hidden"));
  const stack = mayHoldMasks ? await knownStack(records, intent) : undefined;
  return { files, secrets: secretsOf(stack && (await revisionOf(records.store, stack, stack.revision))) };
}

/** A stack is changed, or copied, only by someone who may request changes everywhere that it reaches. */
export async function findOwnStack({ authorise, ...records }: Planning, id: StackId): Promise<KnownStack | undefined> {
  authorise(id);
  const stack = await knownStack(records, id);
  for (const place of stack?.places ?? []) authorise(place);
  return stack;
}

/** `merged` are the manifests to apply in place of the intent's own, and `between` the revisions that they are from. */
type Meeting = { merged?: ManifestFile[]; between?: [base?: Revision, newest?: Revision]; findings: Finding[] };

function refused(code: Finding["code"], message: string): Meeting {
  return { findings: [{ code, severity: "blocker", message }] };
}

/**
 * Manifests are applied whole, so a text that was taken from an older revision would undo every later one. With
 * `basedOn`, only the lines that differ from that revision are changed in the newest. A Git source or an earlier
 * revision is wanted as it is, and so only says what it takes the place of.
 */
export async function meetLaterRevisions(
  store: Reader,
  intent: StackApply,
  stack: KnownStack | undefined,
): Promise<Meeting> {
  const { basedOn } = intent;
  if (basedOn === undefined) return { findings: [] };
  const name = stackName(intent);
  if (basedOn > (stack?.revision ?? 0)) return refused("not-found", `The stack ${name} has no revision ${basedOn}.`);
  if (stack?.deleted)
    return refused("edit-conflict", `The stack ${name} has been deleted since this request was begun.`);
  if (!stack || stack.revision === basedOn) return { findings: [] };

  const since = `The stack ${name} has gone from revision ${basedOn} to ${stack.revision} since this request was begun`;
  const stays: Finding = {
    code: "changed-since",
    severity: "info",
    message: `${since}. That work stays: only what this request edited is changed.`,
  };
  if (intent.promote) return { findings: [stays] };
  const yours = filesIn(intent);
  if (!yours) {
    const message = `${since}. This takes the place of that work.`;
    return { findings: [{ code: "edit-conflict", severity: "warning", message }] };
  }
  const [base, newest] = [await revisionOf(store, stack, basedOn), await revisionOf(store, stack, stack.revision)];
  const { files, conflicted } = await mergeOnThread(base?.files ?? [], yours, newest?.files ?? []);
  if (conflicted.length > 0) {
    const where = conflicted.map((path) => path || "the manifests").join(", ");
    return refused(
      "edit-conflict",
      `${since}, and both changed the same lines of ${where}. Settle that in the editor.`,
    );
  }
  return { merged: files, between: [base, newest], findings: [stays] };
}

/**
 * A mask reads the same in every revision, so the merge cannot see that both changed a Secret's value. What was typed is
 * never compared, or the finding would confirm a guess.
 */
export function secretsChangedByBoth({ between = [] }: Meeting, entries: Entry[]): Finding[] {
  const [was, now] = between.map(
    (revision) => new Map(revision?.applied.map(({ target, sent }) => [targetKey(target), objectAt(sent, "data")])),
  );
  return entries.flatMap(({ target, supplied = {} }): Finding[] => {
    const [before, after] = [was?.get(targetKey(target)), now?.get(targetKey(target))];
    const keys = Object.keys(supplied).filter((key) => member(before, key) !== member(after, key));
    if (keys.length === 0) return [];
    const message = `A later revision has changed ${keys.join(", ")} of ${describeTarget(target)} too. This request's value takes its place.`;
    return [{ code: "edit-conflict", severity: "warning", target, message }];
  });
}

/** The files, and a manifest for each of the intent's `addNamespaces`. One that others have made meanwhile is not adopted. */
export async function withAddedNamespaces(
  { authorise, reads }: Planning,
  intent: StackApply,
  files: ManifestFile[],
): Promise<ManifestFile[]> {
  let all = files;
  for (const name of intent.addNamespaces ?? []) {
    const target = parseTarget({ apiVersion: "v1", kind: "Namespace", name });
    authorise(target);
    const live = await reads.get(target);
    if (!live || isOwnedBy(live, intent)) all = addNamespace(all, name);
  }
  return all;
}

/**
 * A finding for each Namespace that a promotion leaves out. Nobody wrote its manifest for the destination, so one that
 * exists there would get the source's labels and join the stack unasked.
 */
export function foreignNamespaces(
  reads: Reads,
  stack: StackId,
  inventory: Map<string, InventoryItem>,
  targets: Target[],
): Promise<(Finding & { target: Target })[]> {
  const namespaces = targets.filter((target) => isKind(target, "", "Namespace"));
  return gather(namespaces, async (target) => {
    const live = await reads.get(target);
    if (!live || (inventory.has(targetKey(target)) && isOwnedBy(live, stack))) return [];
    const message = `${describeTarget(target)} exists already, so it is left as it is and does not join the stack.`;
    return [{ code: "left-out", severity: "info", target, message } as const];
  });
}
