// An API server proves itself to the admission webhook by a secret at the end of the path that is registered there. The
// cluster gives that path back in the registration, in errors, in Events and in the conditions of workloads, to anyone
// who may read those through Countersign. So the secret is put in as a request leaves and taken out of every answer, and
// all other code, and all that is stored or logged, has a mask in its place.
import { timingSafeEqual } from "node:crypto";
import { isJsonObject, objectAt, textAt, type Json } from "@/lib/kube/json";
import { mask } from "@/lib/kube/masking";
import type { Keys } from "@/lib/runtime/keys";
import type { Request } from "./request";

export type Signer = Pick<Keys, "sign">;

const pathWithSecret = /\/mutate\/([^/\s"]{1,100})\/([0-9a-f]{32})/g;

/** Without the secret. */
export const barePath = (cluster: string): string => `/mutate/${cluster}`;

export const maskedPath = (cluster: string): string => `${barePath(cluster)}/${mask}`;

/** Each cluster has its own, so that the admin of one cannot ask about another's rules. */
const secretOf = (keys: Signer, cluster: string): string => keys.sign("webhook", cluster).slice(0, 32);

export const secretPath = (keys: Signer, cluster: string): string => `${barePath(cluster)}/${secretOf(keys, cluster)}`;

export function isSecretOf(keys: Signer, cluster: string, text: string): boolean {
  const [given, secret] = [Buffer.from(text), Buffer.from(secretOf(keys, cluster))];
  return given.length === secret.length && timingSafeEqual(given, secret);
}

export function maskSecretPaths(keys: Signer, text: string): string {
  return text.replace(pathWithSecret, (path, cluster: string, secret: string) =>
    isSecretOf(keys, cluster, secret) ? maskedPath(cluster) : path,
  );
}

/** Only as the whole path of a webhook. Anywhere else, a requester could have it copied to where they can read it. */
export function withSecretPath(keys: Signer, cluster: string, request: Request): Request {
  const { path, body } = request;
  const isRegistration = /^\/apis\/admissionregistration\.k8s\.io\/\w+\/mutatingwebhookconfigurations/.test(path);
  if (!isRegistration || !isJsonObject(body) || !Array.isArray(body.webhooks)) return request;
  const [masked, real] = [maskedPath(cluster), secretPath(keys, cluster)];

  function completed(webhook: Json): Json {
    if (!isJsonObject(webhook)) return webhook;
    const client = objectAt(webhook, "clientConfig");
    const service = objectAt(client, "service");
    const [, origin, rest] = /^(https:\/\/[^/?#@]+)(.*)$/.exec(textAt(client, "url") ?? "") ?? [];
    if (rest === masked) return { ...webhook, clientConfig: { ...client, url: origin + real } };
    if (service.path === masked)
      return { ...webhook, clientConfig: { ...client, service: { ...service, path: real } } };
    return webhook;
  }
  return { ...request, body: { ...body, webhooks: body.webhooks.map(completed) } };
}
