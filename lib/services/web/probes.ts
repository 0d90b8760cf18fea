import { answeredInTime } from "@/lib/db/patience";
import { isOutdated, outdated } from "@/lib/db/store";
import { mayScrape, scrape } from "@/lib/services/scrape";
import { currentApp, stopping } from "@/lib/services/server";
import { Problem, problemDocument } from "@/lib/wire/problem";
import { jsonResponse, problemResponse } from "./responses";

/** Clusters are left out on purpose: with one down, people must still be able to read their changes. */
export async function readiness(): Promise<Response> {
  if (stopping().aborted) return jsonResponse({ status: "Countersign is shutting down." }, 503);
  const { store, webhook } = await currentApp();
  const isBehind = await answeredInTime(isOutdated(store));
  if (isBehind === undefined) return jsonResponse({ status: "The database does not answer." }, 503);
  if (isBehind) return jsonResponse({ status: outdated }, 503);
  if (!webhook.hasStarted()) return jsonResponse({ status: "The admission webhook has not started." }, 503);
  return jsonResponse({ status: "ready" });
}

export async function metricsResponse({ headers }: Request): Promise<Response> {
  const { store, settings } = await currentApp();
  if (!mayScrape(settings, headers.get("authorization"))) {
    const problem = new Problem("unauthenticated", "Send the metrics token as `Authorization: Bearer <token>`.");
    return problemResponse(problemDocument(problem));
  }
  const { text, contentType } = await scrape(store);
  return new Response(text, { headers: { "content-type": contentType, "cache-control": "no-store" } });
}
