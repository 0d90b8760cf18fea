import pMap from "p-map";
import type { Cluster } from "@/lib/cluster/cluster";
import { ClusterError } from "@/lib/cluster/error";
import { whyNotSame } from "@/lib/cluster/identity";
import type { Config } from "@/lib/config/schema";
import type { Revision } from "@/lib/db/revisions";
import type { InventoryItem, StackRecord } from "@/lib/db/stacks";
import type { Store } from "@/lib/db/store";
import type { Reads } from "@/lib/impact/reads";
import type { PinnedSingle } from "@/lib/intents/intent";
import type { FieldPath } from "@/lib/kube/field-path";
import type { JsonObject } from "@/lib/kube/json";
import { describeTarget, qualifiedName, type Target } from "@/lib/kube/target";
import type { Finding } from "@/lib/plan/finding";
import type { FindingCode } from "@/lib/plan/finding-codes";
import { stepIdOf, writingSteps, type Draft, type Operation, type Plan, type Step } from "@/lib/plan/plan";
import type { Part } from "@/lib/plan/stages";
import type { RecentDryRuns } from "./recent-dry-runs";

/** Why a plan is made. */
export type Occasion =
  /** It is only looked at, so its reads may lag, and it may reuse the same person's recent dry runs. */
  | { purpose: "preview"; changeId?: string; recent?: { dryRuns: RecentDryRuns; userId: string } }
  /** It is stored for review, as a new change or as an amendment to `changeId`. `replaces` finds what it would supersede. */
  | { purpose: "submit"; changeId?: string; replaces?: () => Promise<{ id: string }[]> }
  /** It takes the place of a change's plan, and is reviewed anew. */
  | { purpose: "replan"; changeId: string }
  /** It is compared with the approved plan, which fixes what an intent leaves open, such as "the previous" revision. */
  | { purpose: "verify"; changeId: string; reviewed: Plan };

/** A planned part of a sequence, with its intents. */
export type EarlierPart = Part & { asked: [PinnedSingle, ...PinnedSingle[]] };

/** With `coming`, earlier stages have yet to make it so, and it has no last change. */
export type KnownStack = Omit<StackRecord, "lastChange"> &
  Partial<Pick<StackRecord, "lastChange">> & {
    coming?: { revisions: Map<number, () => Promise<Revision>>; inventory: Map<string, InventoryItem> };
  };

/** What all of planning works with. It is made anew for each plan, which reads each object once. */
export type Planning = {
  occasion: Occasion;
  cluster: Cluster;
  config: Config;
  store: Store;
  reads: Reads;
  /** In a sequence: the parts of earlier stages that it is planned on top of. `cluster` and `reads` show their work. */
  earlierParts?: EarlierPart[];
  /** The stacks that those apply or delete. */
  comingStacks?: KnownStack[];
  /** Throws unless the requester has the role there, by default in this cluster. It comes before each read. */
  authorise(where: { cluster?: string; namespace?: string }, role?: "requester" | "viewer"): void;
};

/** How many requests one plan or one phase has under way at a time. */
export const concurrency = 32;

export type Preview = Pick<Draft, "steps" | "findings">;

/**
 * With `refusal`, the step is unverified and its finding is a blocker. Only the whole plan can tell if that is right.
 * `stuck` are fields that were to be taken back, and cannot be in place.
 */
export type ApplyPreview = Preview & { refusal?: ClusterError; live?: JsonObject; stuck?: FieldPath[] };

export function blocked(code: FindingCode, message: string, target?: Target): Preview {
  const finding: Finding = { code, severity: "blocker", message, ...(target ? { target } : {}) };
  return { steps: [], findings: [finding] };
}

export function onlyStep({ steps }: Preview): Step | undefined {
  return steps[0];
}

/** When a request is verified: what was approved for that object. */
export function reviewedOperation({ occasion }: Planning, target: Target): Operation | undefined {
  if (occasion.purpose !== "verify") return undefined;
  return occasion.reviewed.steps.find(({ id }) => id === stepIdOf(target))?.operation;
}

/** The steps that earlier stages will have written in this cluster, in their order. */
export function earlierSteps(earlier: EarlierPart[] | undefined, cluster: string): Step[] {
  return (earlier ?? []).flatMap((part) => (part.cluster === cluster ? writingSteps(part.plan) : []));
}

/** For a title. Until the object is found, its kind is only a word that someone typed. */
export function subjectOf(preview: Preview, named: { namespace?: string; name: string }): string {
  const target = onlyStep(preview)?.target ?? preview.findings[0]?.target;
  return target ? describeTarget(target) : qualifiedName(named);
}

export function joinPreviews(previews: Preview[]): Preview {
  return { steps: previews.flatMap(({ steps }) => steps), findings: previews.flatMap(({ findings }) => findings) };
}

export async function previewEach<Item>(items: Item[], preview: (item: Item) => Promise<Preview>): Promise<Preview> {
  return joinPreviews(await pMap(items, preview, { concurrency }));
}

/** Why this is not the cluster that had the identity `earlier`, if it is not. */
export async function whyOtherCluster(cluster: Cluster, earlier: string | undefined): Promise<string | undefined> {
  return earlier && earlier !== cluster.identity ? whyNotSame(cluster, earlier) : undefined;
}

/** For a finding that names fields, of which there can be thousands. */
export function firstFew(items: string[], most = 3): string {
  return items.slice(0, most).join(", ") + (items.length > most ? ` and ${items.length - most} more` : "");
}
