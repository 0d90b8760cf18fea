import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { stringifyJson, type JsonObject } from "@/lib/kube/json";
import { isSecret } from "@/lib/kube/masking";
import { resourceVersionOf, uidOf } from "@/lib/kube/metadata";
import type { Target } from "@/lib/kube/target";
import type { Apply } from "@/lib/plan/plan";
import type { ApplyPreview, Planning } from "./planning";

/** What the dry runs of live previews showed. Nothing that is stored or written is made from these. */
export type RecentDryRuns = LRUCache<string, ApplyPreview>;

/** Answers as `ask` did a moment ago, if the same was asked about the very same object. */
export type Recall = (
  question: { target: Target; operation: Apply; live: JsonObject | undefined },
  ask: () => Promise<ApplyPreview>,
) => Promise<ApplyPreview>;

// Admission can change its mind with no sign on the object, so an answer is not kept for long.
const keptMs = 60_000;
const mostCharacters = 32 * 1024 * 1024;

export function noDryRuns(): RecentDryRuns {
  return new LRUCache({
    ttl: keptMs,
    maxSize: mostCharacters,
    sizeCalculation: (preview) => stringifyJson(preview).length,
  });
}

const hashOf = (value: unknown): string => createHash("sha256").update(stringifyJson(value)).digest("base64");

/** `setting` is whatever else an answer rests on: the cluster and its rules. Only a preview recalls. */
export function recallFor({ occasion, cluster }: Planning, setting: unknown): Recall | undefined {
  // What earlier stages will do to an object shows in no resourceVersion.
  if (occasion.purpose !== "preview" || !occasion.recent || cluster.projection) return undefined;
  const { dryRuns, userId } = occasion.recent;
  const settingHash = hashOf(setting);
  return async ({ target, operation, live }, ask) => {
    // Values in clear do not outlast their request.
    if (isSecret(target)) return ask();
    const key = `${userId} ${hashOf([settingHash, target, operation, uidOf(live), resourceVersionOf(live)])}`;
    const known = dryRuns.get(key);
    if (known) return known;
    const preview = await ask();
    dryRuns.set(key, preview);
    return preview;
  };
}

export function forgetDryRuns(recent: RecentDryRuns, userId: string): void {
  for (const key of [...recent.keys()]) if (key.startsWith(`${userId} `)) recent.delete(key);
}
