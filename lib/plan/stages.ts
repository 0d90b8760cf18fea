/**
 * A sequence's plan is made of parts, each an ordinary plan in one cluster: a stack, a drain, or all of a stage's other
 * requests there. Its `steps` and `findings` are those of all its parts, each marked with its part's key, so that risk,
 * terms and the admin gate see the whole. Whatever follows phases or asks a cluster takes one part at a time.
 */
import type { SingleType } from "@/lib/intents/intent";
import type { StackId } from "@/lib/intents/stack";
import type { Place } from "@/lib/kube/target";
import type { Plan, Risk } from "./plan";

/** What a policy and the grants need to know of one intent of a sequence. */
export type Request = {
  type: SingleType;
  part: string;
  cluster: string;
  places: Place[];
  needsAdmin?: true;
  /** In a change's row, with the first intent of each part: what a list needs of it. `objects` are what a search finds. */
  summary?: { title: string; risk: Risk; objects: string[]; stack?: StackId };
};

/** A part's plan, less what the whole holds for it. `intents` are indexes into its stage's. */
type StoredPart = Omit<Plan, "steps" | "findings" | "stages" | "requests"> & {
  key: string;
  cluster: string;
  intents: number[];
};

export type Stage = { name?: string; soak?: string; parts: StoredPart[] };

export type Part = { key: string; cluster: string; stage: number; intents: number[]; plan: Plan };

/** "2.1" is the part that holds the first intent of the second stage. */
export function partKey(stage: number, firstIntent: number): string {
  return `${stage + 1}.${firstIntent + 1}`;
}

/** The indexes that `partKey` was given. */
export function placeOfKey(key: string): { stage: number; intent: number } {
  const [stage = 1, intent = 1] = key.split(".").map(Number);
  return { stage: stage - 1, intent: intent - 1 };
}

/** What follows a stage is journalled under a key of its own, with these ids. */
export const gateKey = (stage: number): string => String(stage + 1);
export const gateTasks = { healthy: "healthy", soak: "soak" };
/** The last entry in a part's journal. */
export const endTask = "end";

/** The ids of steps and tasks are unique only within a part. Anywhere else they start with its key. */
export function qualified(part: string | undefined, id: string): string {
  return part === undefined ? id : `${part}:${id}`;
}

export function splitQualified(text: string): { part?: string; id: string } {
  const [, part, id = text] = /^(\d+(?:\.\d+)?):(.*)$/s.exec(text) ?? [];
  return { part, id };
}

/** None, unless the plan is a sequence's. */
export function partsOf({ stages = [], steps, findings, requests }: Plan): Part[] {
  return stages.flatMap(({ parts }, stage) =>
    parts.map(({ key, cluster, intents, ...stored }) => {
      const own = <Item extends { part?: string }>(items: Item[]): Item[] => items.filter(({ part }) => part === key);
      const plan = { ...stored, steps: own(steps), findings: own(findings), requests: requests && own(requests) };
      return { key, cluster, stage, intents, plan };
    }),
  );
}

/** The plan itself, if no part is named. */
export function partOf(plan: Plan, key: string | undefined): Plan {
  if (key === undefined) return plan;
  const stages = plan.stages?.map(({ parts }) => ({ parts: parts.filter((part) => part.key === key) }));
  const [part] = partsOf({ ...plan, stages });
  if (!part) throw new Error(`The plan has no part ${key}.`);
  return part.plan;
}

/** The opposite of `partsOf`. */
export function joinParts(
  stages: Omit<Stage, "parts">[],
  parts: Part[],
): Required<Pick<Plan, "steps" | "findings" | "stages" | "requests">> {
  function storedOf({ key, cluster, intents, plan: { steps, findings, requests, ...stored } }: Part): StoredPart {
    return { ...stored, key, cluster, intents };
  }
  return {
    steps: parts.flatMap(({ key, plan }) => plan.steps.map((step) => ({ ...step, part: key }))),
    findings: parts.flatMap(({ key, cluster, plan }) => plan.findings.map((one) => ({ ...one, part: key, cluster }))),
    requests: parts.flatMap(({ plan }) => plan.requests ?? []),
    stages: stages.map(({ name, soak }, index) => ({
      name,
      soak,
      parts: parts.filter(({ stage }) => stage === index).map(storedOf),
    })),
  };
}

/** Whether the run waits for this stage to be healthy. After the last, the ordinary watch does, unless it has a soak. */
export function hasGate(stages: Pick<Stage, "soak">[], index: number): boolean {
  return index < stages.length - 1 || stages[index]?.soak !== undefined;
}

/** For the start of a sentence. */
export function describeStage(stages: Pick<Stage, "name">[], index: number): string {
  const name = stages[index]?.name;
  return `Stage ${index + 1}${name ? ` (${name})` : ""}`;
}

/** The identity that the cluster of this name had when the plan was made, if the plan goes there. */
export function identityIn({ stages, clusterIdentity }: Plan, cluster: string): string | undefined {
  if (!stages) return clusterIdentity;
  return stages.flatMap(({ parts }) => parts).find((part) => part.cluster === cluster)?.clusterIdentity;
}

/** Stands for the UID of an object that an earlier stage has yet to create. */
export const comingUid = "made-by-an-earlier-stage";
