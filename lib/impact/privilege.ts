import { isClusterError } from "@/lib/cluster/error";
import { jsonEqual, type JsonObject } from "@/lib/kube/json";
import { controllerOf } from "@/lib/kube/metadata";
import { podSpecOf } from "@/lib/kube/pod-template";
import { describeTarget, groupOf, isKind, targetSchema } from "@/lib/kube/target";
import type { Finding } from "@/lib/plan/finding";
import { writingSteps, type Step } from "@/lib/plan/plan";
import type { Check, Inquiry } from "./check";
import { gather } from "./gather";
import { exposureOf, hostAccessOf, tokenAccountsOf, unenforcedIn, volumePathsOf } from "./privilege-sources";

type Reading = { of(object: JsonObject | undefined): string[]; say(gained: string): string };

const ofPods: Reading = {
  of: hostAccessOf,
  say: (gained) =>
    `gains ${gained}. That reaches past the container to the node, so make sure that it is needed and that the image is trusted.`,
};

const ofCoreKinds = new Map<string, Reading>([
  [
    "Service",
    {
      of: exposureOf,
      say: (ports) =>
        `opens to traffic from outside the cluster: port ${ports}. Make sure that it is meant to be reached from there.`,
    },
  ],
  [
    "Secret",
    {
      of: tokenAccountsOf,
      say: (account) =>
        `gets a token of ServiceAccount ${account} that never expires. Whoever reads or mounts it can act as that account, so use a projected token if one will do.`,
    },
  ],
  [
    "PersistentVolume",
    {
      of: volumePathsOf,
      say: (path) =>
        `gives the node's path ${path} to any Pod that claims it, whatever Pod Security allows. Make sure that the path holds nothing else.`,
    },
  ],
  [
    "Namespace",
    {
      of: unenforcedIn,
      say: (levels) =>
        `stops enforcing Pod Security at the level ${levels}. Make sure that its Pods need more than that allows.`,
    },
  ],
]);

/** A Job that is its CronJob's template, run now, gets nothing that the schedule would not give it. */
export async function isScheduledAnyway({ reads }: Inquiry, { target, after }: Step): Promise<boolean> {
  const owner = controllerOf(after);
  const cronJob = targetSchema.safeParse({ ...target, kind: "CronJob", name: owner?.name }).data;
  if (!after || !isKind(target, "batch", "Job") || owner?.kind !== "CronJob" || !cronJob) return false;
  const live = await reads
    .get(cronJob)
    .catch((error: unknown) => (isClusterError(error) ? undefined : Promise.reject(error)));
  return live !== undefined && jsonEqual(podSpecOf(live), podSpecOf(after));
}

async function judge(inquiry: Inquiry, step: Step): Promise<Finding[]> {
  const { target, before, after } = step;
  // A new Namespace had no rule to lose.
  if (!after || (!before && isKind(target, "", "Namespace"))) return [];
  const reading = (groupOf(target) === "" && ofCoreKinds.get(target.kind)) || ofPods;
  const had = reading.of(before);
  const gained = [...new Set(reading.of(after))].filter((privilege) => !had.includes(privilege));
  if (gained.length === 0 || (await isScheduledAnyway(inquiry, step))) return [];
  const message = `${describeTarget(target)} ${reading.say(gained.join(", "))}`;
  return [{ code: "privilege-escalation", severity: "warning", target, message }];
}

/** It decides whether an admin has to approve, so no failed read can take a finding away. */
export const privilegeCheck: Check = {
  question: "whether Pods or Services gain privileges",
  run: (inquiry) => gather(writingSteps(inquiry), (step) => judge(inquiry, step)),
};
