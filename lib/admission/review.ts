import { z } from "zod";
import type { Config } from "@/lib/config/schema";
import { isJsonObject, type JsonObject } from "@/lib/kube/json";
import { stringifyJson } from "@/lib/kube/json-text";
import { namespaceSchema } from "@/lib/kube/names";
import { apiVersionOf } from "@/lib/kube/resource";
import { mayMatch } from "@/lib/mutation/kinds";
import { mutate } from "@/lib/mutation/mutate";
import type { Operation } from "@/lib/mutation/patch";
import { messageOf } from "@/lib/runtime/errors";
import type { Log } from "@/lib/runtime/log";
import type { Cache } from "./cache";
import { exemptNamespaces } from "./exemptions";

const envelope = { apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview" } as const;

export const reviewSchema = z.object({
  apiVersion: z.literal(envelope.apiVersion),
  kind: z.literal(envelope.kind),
  request: z.object({
    uid: z.string().min(1).max(256),
    kind: z.object({ group: z.string().default(""), version: z.string(), kind: z.string() }),
    subResource: z.string().optional(),
    namespace: z.string().optional(),
    operation: z.string(),
    object: z.custom<JsonObject>(isJsonObject).nullish(),
  }),
});

type AdmissionRequest = z.infer<typeof reviewSchema>["request"];
export type Reviewer = { cache: Cache; settings: Config["mutations"]; log: Log };

async function decide(request: AdmissionRequest, reviewer: Reviewer): Promise<{ patch: Operation[]; error?: string }> {
  const { cache, settings } = reviewer;
  const { operation, object, subResource } = request;
  const namespace = request.namespace || undefined;
  if ((operation !== "CREATE" && operation !== "UPDATE") || !object || subResource) return { patch: [] };
  if (namespace && exemptNamespaces(settings.webhook).includes(namespace)) return { patch: [] };
  const type = { apiVersion: apiVersionOf(request.kind), kind: request.kind.kind };
  const rules = cache.rules().filter((rule) => mayMatch(rule, type));
  if (rules.length === 0) return { patch: [] };

  // A Namespace is its own, and one with a generated or invalid name is the API server's to judge.
  const isInOne = type.kind !== "Namespace" || type.apiVersion !== "v1";
  const known = isInOne && namespaceSchema.safeParse(namespace).data;
  const [namespaceObject, isBuiltIn] = await Promise.all([
    known ? cache.namespace(known) : undefined,
    cache.isBuiltIn(),
  ]);
  return mutate(object, rules, { settings, namespace, namespaceObject, operation, isBuiltIn });
}

/** The API server drops a warning that holds a control character. */
function asWarning(text: string): string {
  return `Countersign: ${text}`.replace(/[\p{Cc}\s]+/gu, " ");
}

export async function review(request: AdmissionRequest, reviewer: Reviewer): Promise<JsonObject> {
  const { settings, log } = reviewer;
  const about = { kind: request.kind.kind, namespace: request.namespace, uid: request.uid };
  const answer = (response: JsonObject): JsonObject => ({ ...envelope, response: { uid: request.uid, ...response } });
  const { patch, error } = await decide(request, reviewer).catch((cause: unknown) => {
    // The cause may name the cluster's address, which the person who writes has no need to see.
    log.error({ ...about, why: messageOf(cause) }, "The webhook could not run the rules");
    return { patch: [], error: "The mutation rules could not be run. Countersign's log says why." };
  });
  if (error === undefined) {
    if (patch.length === 0) return answer({ allowed: true });
    return answer({
      allowed: true,
      patchType: "JSONPatch",
      patch: Buffer.from(stringifyJson(patch)).toString("base64"),
    });
  }
  log.warn({ ...about, why: error }, "An object was not mutated");
  return settings.webhook.failurePolicy === "Ignore"
    ? answer({ allowed: true, warnings: [asWarning(`No mutation rule was applied. ${error}`)] })
    : answer({ allowed: false, status: { code: 400, message: error }, warnings: [asWarning(error)] });
}
