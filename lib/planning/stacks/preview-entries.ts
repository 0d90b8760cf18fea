/** Previews each object of a stack: mutation rules, then the operation, then its dry run, then what the approver should know. */
import pMap from "p-map";
import { underServedVersion } from "@/lib/cluster/cluster";
import { isRefusal, type ClusterError } from "@/lib/cluster/error";
import { ownerOf, stackManager, withOwner } from "@/lib/cluster/owner";
import { readObject } from "@/lib/cluster/read";
import { type Revision } from "@/lib/db/revisions";
import { inventoryHolds, type InventoryItem } from "@/lib/db/stacks";
import { stackIdOf, stackName } from "@/lib/intents/stack";
import type { FieldPath } from "@/lib/kube/field-path";
import { jsonEqual, type JsonObject } from "@/lib/kube/json";
import { describeTarget, isKind, targetKey } from "@/lib/kube/target";
import { cleansItselfUp } from "@/lib/kube/workload";
import { blockedKeys, type Finding } from "@/lib/plan/finding";
import type { FindingCode } from "@/lib/plan/finding-codes";
import { writingSteps, type Apply, type Step } from "@/lib/plan/plan";
import { loadMutator, type Mutator } from "@/lib/planning/preview/mutator";
import {
  blocked,
  concurrency,
  earlierSteps,
  whyOtherCluster,
  type ApplyPreview,
  type Planning,
  type Preview,
  type KnownStack,
} from "@/lib/planning/preview/planning";
import { refusalFinding } from "@/lib/planning/preview/preview";
import { recallFor, type Recall } from "@/lib/planning/preview/recent-dry-runs";
import { yieldIfBusy } from "@/lib/runtime/event-loop";
import { checkCustomObjects, clashesAmong, faultInAnyNamespace, prerequisiteOf } from "./across-objects";
import { fieldsAstray } from "./drift";
import { located, type Entry } from "./entries";
import { liveObjects, type ReadLive } from "./live-objects";
import { applyOperation, historyOf, type History, type Wish } from "./operation";
import type { StackApply } from "./origin";
import { ownershipFindings } from "./ownership-findings";
import { bareStep, previewApply, stepByBody } from "./preview-apply";
import { revisionOf } from "./records";

export type Applying = Planning & {
  intent: StackApply;
  mutator: Mutator;
  readLive: ReadLive;
  recall: Recall | undefined;
  history: History;
  backTo: History | undefined;
};

/** The newest revision, unless the stack has been deleted since, or was last applied to another cluster. */
export async function standingRevision(
  { cluster, store }: Planning,
  stack?: KnownStack,
): Promise<Revision | undefined> {
  if (!stack || stack.deleted || (await whyOtherCluster(cluster, stack.clusterIdentity))) return undefined;
  const newest = await revisionOf(store, stack, stack.revision);
  // An apply that stops halfway brings a deleted stack back, and makes no revision.
  return newest?.isDeletedSince ? undefined : newest;
}

type Records = { inventory: Map<string, InventoryItem>; newest?: Revision; backTo?: Revision };

export async function startApplying(
  planning: Planning,
  intent: StackApply,
  entries: Entry[],
  { inventory, newest, backTo }: Records,
): Promise<Applying> {
  const { cluster, config, store } = planning;
  const targets = entries.map(({ target }) => target);
  const namespaces = entries.filter(({ target }) => isKind(target, "", "Namespace"));
  const mutator = await loadMutator(
    planning,
    targets,
    new Map(namespaces.map(({ target, object }) => [target.name, object])),
  );
  const owned = targets.filter((target) => inventory.has(targetKey(target)));
  const coming = earlierSteps(planning.earlierParts, intent.cluster);
  return {
    ...planning,
    intent,
    mutator,
    readLive: liveObjects(cluster, stackIdOf(intent), owned),
    recall: recallFor(planning, [cluster.name, cluster.identity, mutator.version, config.mutations]),
    history: historyOf(store, intent.cluster, newest, coming),
    backTo: backTo && historyOf(store, intent.cluster, backTo, coming),
  };
}

/** If only its version comes with this plan, the object may exist under another. A refusal is the dry run's to report. */
async function liveOf({ cluster, readLive }: Applying, { target, served }: Entry): Promise<JsonObject | undefined> {
  if (served) return readLive(target).catch((error: unknown) => (isRefusal(error) ? undefined : Promise.reject(error)));
  const other = await underServedVersion(cluster, target);
  const live = other && (await readObject(cluster, other));
  return live && { ...live, apiVersion: target.apiVersion };
}

/** An ordinary Job does not run again when its stack is applied again. Neither does one that has cleaned itself up. */
function hasRunAndGone({ intent, history }: Applying, { target, effect }: Step, { object, anew }: Entry): boolean {
  if (effect !== "create" || anew || intent.replace || !cleansItselfUp(object)) return false;
  return jsonEqual(history.lastApplied(target)?.sent, object);
}

async function otherStackRefusal({ store, intent }: Applying, { target, before }: Step): Promise<string | undefined> {
  const other = ownerOf(before, intent.cluster);
  if (!other) return undefined;
  const belongs = `${describeTarget(target)} belongs to the stack ${stackName(other)}`;
  if (await inventoryHolds(store, other, target)) {
    return `${belongs}. To move it, annotate it there with countersign.dev/prune: "false", then remove it from that stack.`;
  }
  return intent.takeOver
    ? undefined
    : `${belongs} by its labels, though not by that stack's inventory. To adopt it, choose to take fields over.`;
}

async function previewMutated(applying: Applying, entry: Entry, ruledOut: FieldPath[]): Promise<ApplyPreview> {
  const { target, object, anew } = entry;
  const { intent, readLive, recall } = applying;
  const { takeOver, replace, restore } = intent;
  const wish = { owner: stackIdOf(intent), object, takeOver, replace, restore, ruledOut };
  const live = await liveOf(applying, entry);
  const operation: Apply = anew
    ? { verb: "apply", owner: wish.owner, object, takeOver, anew }
    : await applyOperation(applying, target, wish, live);
  const preview: ApplyPreview = entry.served
    ? await previewApply(applying, target, operation, { readLive, recall })
    : { steps: [stepByBody(target, operation, live)], findings: [], live };
  const [step] = preview.steps;
  if (!step) return preview;
  const note = (code: FindingCode, text: string): Finding => ({
    code,
    severity: "info",
    target,
    message: `${describeTarget(target)} ${text}`,
  });

  if (hasRunAndGone(applying, step, entry)) {
    const unchanged: Step = {
      ...bareStep(target, operation, undefined),
      effect: "unchanged",
      verified: true,
      after: entry.object,
    };
    const text =
      "has run, and removed itself as its ttlSecondsAfterFinished asks. It runs again when its manifest changes, or if you choose to replace objects.";
    return { steps: [unchanged], findings: [note("job-finished", text)] };
  }
  const refusal = step.adopted && (await otherStackRefusal(applying, step));
  if (refusal) return blocked("owned-by-other-stack", refusal, target);

  const findings = [...preview.findings];
  if (step.adopted && !anew)
    findings.push(
      note("adopted", "exists already. The stack adopts it, and will delete it if it leaves the manifests."),
    );
  if (!live || step.effect === "replace") return { ...preview, findings };
  // Drift that has come since the review is no reason not to write what was approved, so a run does not look for it.
  const looks = !restore && applying.occasion.purpose !== "verify" && step.verified;
  const { astray = [], stuck = preview.stuck ?? [] } = looks ? await remainingDrift(applying, step, wish, live) : {};
  const last = applying.history.lastApplied(target);
  const ofFields = ownershipFindings(step, operation, live, last, { restore, astray, stuck });
  return { ...preview, findings: [...findings, ...ofFields] };
}

/** What a restore would still change after this step. That costs a dry run only where others have set something. */
async function remainingDrift(
  applying: Applying,
  step: Step,
  wish: Wish,
  live: JsonObject,
): Promise<{ astray?: FieldPath[]; stuck?: FieldPath[] }> {
  const { target, operation, after } = step;
  const restore = await applyOperation(applying, target, { ...wish, replace: undefined, restore: true }, live).catch(
    (error: unknown) => (isRefusal(error) ? undefined : Promise.reject(error)),
  );
  if (!restore || !after || operation.verb !== "apply" || jsonEqual(restore.remove, operation.remove)) return {};
  const { readLive, recall } = applying;
  const { steps, stuck } = await previewApply(applying, target, restore, { readLive, recall });
  const restored = steps.find(({ verified }) => verified)?.after;
  return { astray: restored && fieldsAstray(live, restore, after, restored), stuck };
}

/** Rules apply before the dry run, so that what is reviewed is what is written. */
export async function previewEntry(applying: Applying, entry: Entry): Promise<ApplyPreview> {
  const { intent, mutator, readLive } = applying;
  // A restore takes back what others have set, so there the rules yield to nobody.
  const { object, findings, ruledOut, attribute } = await mutator.apply(
    entry.target,
    entry.object,
    entry.served && !intent.restore && !entry.anew ? { manager: stackManager(intent), readLive } : undefined,
  );
  if (findings.length > 0) return { steps: [], findings };
  const preview = await previewMutated(applying, { ...entry, object: withOwner(object, intent) }, ruledOut);
  return { ...preview, steps: preview.steps.map(attribute) };
}

/** What a refused dry run means, now that the whole plan is known: nothing yet, if the plan itself removes the cause. */
async function refusalFindings(
  { cluster, earlierParts }: Applying,
  { entry, steps }: EntryPreview,
  refusal: ClusterError,
  writing: Step[],
): Promise<Finding[]> {
  const { target, object, manifest } = entry;
  const refused = { target, object, refusal, hook: steps[0]?.hook };
  const blocker = (error: ClusterError): Finding[] => [
    located(refusalFinding(target, error), manifest, error.causes[0]?.field),
  ];
  const prerequisite = prerequisiteOf(refused, writing, earlierSteps(earlierParts, cluster.name));
  if (prerequisite) {
    const isNewNamespace = prerequisite.effect === "create" && isKind(prerequisite.target, "", "Namespace");
    const fault = isNewNamespace ? await faultInAnyNamespace(cluster, refused) : undefined;
    return fault ? blocker(fault) : [];
  }
  const name = target.namespace;
  if (!name || refusal.message !== `namespaces "${name}" not found`) return blocker(refusal);
  const message = `There is no namespace ${name} in ${cluster.name}. Check its name, or add the Namespace to the stack.`;
  const fix = { type: "add-namespace", label: "Add the Namespace", name } as const;
  return [located({ code: "not-found", severity: "blocker", message, fix }, manifest)];
}

/** One object's dry run, before the rest of the plan is known. */
export type EntryPreview = Preview & { entry: Entry; refusal?: ClusterError };

/** Dry-runs every object, side by side. */
export function previewEntries(applying: Applying, entries: Entry[]): Promise<EntryPreview[]> {
  return pMap(
    entries,
    async (entry) => {
      await yieldIfBusy();
      return { entry, ...(await previewEntry(applying, entry)), live: undefined };
    },
    { concurrency },
  );
}

/** Puts the dry runs together, and adds what only the whole plan can tell. */
export async function joinEntries(applying: Applying, previews: EntryPreview[]): Promise<Preview> {
  const entries = previews.map(({ entry }) => entry);
  const steps = previews.flatMap((preview) => preview.steps);
  const writing = writingSteps({ steps });
  const perEntry = await pMap(
    previews,
    async ({ entry, steps, refusal, findings }) => [
      ...(refusal ? await refusalFindings(applying, { entry, steps, findings }, refusal, writing) : []),
      ...findings
        .filter(({ severity }) => !refusal || severity !== "blocker")
        .map((finding) => located(finding, entry.manifest)),
    ],
    { concurrency },
  );
  const refused = blockedKeys(perEntry.flat());
  const ofSchemas = await checkCustomObjects(
    entries,
    writing.filter(({ target }) => !refused.has(targetKey(target))),
  );
  // A missing namespace is said once, not for each object in it.
  return {
    steps,
    findings: [
      ...new Map(
        perEntry
          .flat()
          .reverse()
          .map((finding) => [finding.message, finding]),
      ).values(),
    ]
      .reverse()
      .concat(clashesAmong(entries, writing), ofSchemas),
  };
}
