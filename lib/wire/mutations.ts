import type { Json } from "@/lib/kube/json";
import type { Target } from "@/lib/kube/target";
import type { Operation, Trace } from "@/lib/mutation/mutate";

export type { Operation, Trace };

/** What the rules do to one object. With an `error`, `after` equals `before`. */
export type MutationResult = {
  target: Target;
  before: Json;
  after: Json;
  patch: Operation[];
  trace: Trace[];
  error?: string;
};

export type MutationPreview = { results: MutationResult[] };

/** The admission webhook, for one cluster. `error` says why it is not ready, or why its rules may be out of date. */
export type WebhookStatus = { enabled: boolean; ready: boolean; error?: string };
