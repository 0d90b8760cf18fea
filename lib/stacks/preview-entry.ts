import type { Mutator } from "@/lib/actions/mutator";
import { blocked } from "@/lib/actions/planning";
import { underServedVersion } from "@/lib/cluster/cluster";
import { readObject } from "@/lib/cluster/read";
import type { AppliedObject } from "@/lib/db/revisions";
import { inventoryHolds } from "@/lib/db/stacks";
import { isAutoscaled } from "@/lib/impact/autoscaler";
import { stackIdOf, stackName } from "@/lib/intents/stack";
import { dig, jsonEqual } from "@/lib/kube/json";
import { cleansItselfUp } from "@/lib/kube/workload";
import { describeTarget, targetKey } from "@/lib/kube/target";
import type { Finding } from "@/lib/plan/finding";
import type { Apply, Step } from "@/lib/plan/plan";
import { addedFields } from "./added-fields";
import { heldReplicas, replicasPath } from "./apply-write";
import { bareStep, stepByBody } from "./by-body";
import type { Entry } from "./entries";
import type { ReadLive } from "./live-objects";
import type { StackApply } from "./origin";
import { ownerOf, stackManager, withOwner } from "@/lib/cluster/owner";
import type { StackPlanning } from "./planning";
import { previewApply, type ApplyPreview } from "./preview-apply";
import type { Recall } from "./recent-dry-runs";

/** `lastApplied` finds an object in the stack's newest revision. */
export type Applying = StackPlanning & {
  intent: StackApply;
  mutator: Mutator;
  readLive: ReadLive;
  recall: Recall | undefined;
  lastApplied(key: string): Promise<AppliedObject | undefined>;
};

async function operationOf(applying: Applying, { target, object }: Entry): Promise<Apply> {
  const { intent } = applying;
  const { takeOver, replace } = intent;
  const autoscaled = dig(object, ...replicasPath) !== undefined && (await isAutoscaled(applying.reads, target));
  const operation: Apply = {
    verb: "apply",
    owner: stackIdOf(intent),
    object,
    takeOver,
    replace,
    autoscaled: autoscaled || undefined,
  };
  const applied = intent.restore ? await applying.lastApplied(targetKey(target)) : undefined;
  const live = applied && (await applying.readLive(target));
  return applied && live ? { ...operation, remove: addedFields(applied, live, stackManager(intent)) } : operation;
}

/** Its CRD comes with this plan. If only the version is new, the object may exist under another. */
async function previewUnserved({ cluster }: Applying, { target }: Entry, operation: Apply): Promise<ApplyPreview> {
  const other = await underServedVersion(cluster, target);
  const live = other && (await readObject(cluster, other));
  return {
    steps: [stepByBody(target, operation, live && { ...live, apiVersion: target.apiVersion })],
    findings: [],
    live,
  };
}

/** An ordinary Job does not run again when its stack is applied again. Neither does one that has cleaned itself up. */
async function hasRunAndGone(
  { intent, lastApplied }: Applying,
  { id, effect }: Step,
  { object }: Entry,
): Promise<boolean> {
  if (effect !== "create" || intent.replace || !cleansItselfUp(object)) return false;
  return jsonEqual((await lastApplied(id))?.sent, object);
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

async function previewMutated(applying: Applying, entry: Entry): Promise<ApplyPreview> {
  const { target } = entry;
  const { readLive, recall } = applying;
  const operation = await operationOf(applying, entry);
  const preview = await (entry.served
    ? previewApply(applying, target, operation, { readLive, recall })
    : previewUnserved(applying, entry, operation));
  const [step] = preview.steps;
  if (!step) return preview;
  const note = (code: string, text: string): Finding => ({
    code,
    severity: "info",
    target,
    message: `${describeTarget(target)} ${text}`,
  });

  if (await hasRunAndGone(applying, step, entry)) {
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
  if (step.adopted)
    findings.push(
      note("adopted", "exists already. The stack adopts it, and will delete it if it leaves the manifests."),
    );
  const held = heldReplicas(target, operation, preview.live);
  if (held !== undefined && held !== 1) {
    findings.push(note("replicas-kept", `keeps its ${held} replicas, although its manifest no longer gives a count.`));
  }
  return { ...preview, findings };
}

/** Rules apply before the dry run, so that what is reviewed is what is written. */
export async function previewEntry(applying: Applying, entry: Entry): Promise<ApplyPreview> {
  const { intent, mutator, readLive } = applying;
  const { object, findings, attribute } = await mutator.apply(
    entry.target,
    entry.object,
    entry.served ? { manager: stackManager(intent), readLive } : undefined,
  );
  if (findings.length > 0) return { steps: [], findings };
  const preview = await previewMutated(applying, { ...entry, object: withOwner(object, intent) });
  return { ...preview, steps: preview.steps.map(attribute) };
}
