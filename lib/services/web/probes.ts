import { pingStore } from "@/lib/db/store";
import { currentApp } from "@/lib/services/server";
import { jsonResponse } from "./responses";

/** Clusters are left out on purpose: with one down, people must still be able to read their changes. */
export async function readiness(): Promise<Response> {
  try {
    await pingStore((await currentApp()).store);
    return jsonResponse({ status: "ready" });
  } catch {
    return jsonResponse({ status: "The database does not answer." }, 503);
  }
}
