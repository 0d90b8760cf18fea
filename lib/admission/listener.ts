import type { IncomingMessage, RequestListener } from "node:http";
import { TLSSocket } from "node:tls";
import { isSecretOf, type Signer } from "@/lib/cluster/webhook-secret";
import { valueAt } from "@/lib/kube/field-path";
import type { Json, JsonObject } from "@/lib/kube/json";
import { jsonIn, stringifyJson } from "@/lib/kube/json-text";
import { metrics } from "@/lib/runtime/metrics";
import { readUpTo } from "@/lib/runtime/request-body";
import { review, reviewSchema, type Reviewer } from "./review";

type Routes = { keys: Signer; reviewerOf(cluster: string): Reviewer | undefined; isReady(): boolean };
type Answer = [status: number, body: Json];

/** An update carries the object twice, and the API server takes up to 3 MiB for each. */
const largestBody = 8 * 1024 * 1024;

/** Whoever cannot show that they are the cluster learns nothing, not even that it exists. */
async function reviewerFor(request: IncomingMessage, path: string, routes: Routes): Promise<Reviewer | undefined> {
  const [, cluster, secret] = /^\/mutate\/([^/]+)(?:\/([^/]+))?$/.exec(path) ?? [];
  const reviewer = cluster === undefined ? undefined : routes.reviewerOf(cluster);
  if (cluster === undefined || !reviewer) return undefined;
  if (secret !== undefined) return isSecretOf(routes.keys, cluster, secret) ? reviewer : undefined;
  const hasCertificate = request.socket instanceof TLSSocket && request.socket.authorized;
  return hasCertificate || (await reviewer.cache.callsBarePath()) ? reviewer : undefined;
}

/** Undefined if it is too large. */
async function readBody(request: IncomingMessage): Promise<string | undefined> {
  const chunks = request.iterator({ destroyOnReturn: false });
  return (await readUpTo(largestBody, request.headers["content-length"], chunks))?.toString();
}

function resultOf(reviewed: JsonObject): string {
  if (valueAt(reviewed, ["response", "warnings"])) return "error";
  return valueAt(reviewed, ["response", "patch"]) ? "mutated" : "unchanged";
}

async function answerTo(request: IncomingMessage, routes: Routes): Promise<Answer> {
  const [path = ""] = (request.url ?? "").split("?");
  if (path === "/readyz") return routes.isReady() ? [200, { message: "Ready." }] : [503, { message: "Not ready." }];
  const reviewer = await reviewerFor(request, path, routes);
  if (!reviewer) return [404, { message: "No cluster has this path. Register the webhook on the Mutations page." }];
  if (request.method !== "POST") return [405, { message: "Send an AdmissionReview by POST." }];
  const text = await readBody(request);
  if (text === undefined) return [413, { message: "The request is larger than the limit of 8 MiB." }];
  const { data } = reviewSchema.safeParse(jsonIn(text));
  if (!data) return [400, { message: "The body is not an AdmissionReview of admission.k8s.io/v1 with a request." }];
  // An error, and not an empty patch, so that the API server follows its failure policy.
  if (!reviewer.cache.synced()) return [503, { message: "The cluster's rules are not loaded yet." }];
  const stopTimer = metrics().admissions.startTimer();
  const reviewed = await review(data.request, reviewer);
  stopTimer({ result: resultOf(reviewed) });
  return [200, reviewed];
}

export function admissionListener(routes: Routes): RequestListener {
  return (request, response) => {
    answerTo(request, routes).then(
      ([status, body]) => {
        // What is left of a refused body is never read, so the connection cannot be used again.
        const connection = status === 413 ? { connection: "close" } : {};
        response.writeHead(status, { "content-type": "application/json", ...connection }).end(stringifyJson(body));
      },
      () => response.destroy(),
    );
  };
}
