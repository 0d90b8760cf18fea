import { pingStore } from "@/lib/db/store";
import { currentApp } from "@/lib/services/server";
import { jsonResponse } from "./responses";

/** Clusters are left out on purpose: with one down, people must still be able to read their changes. */
export async function readiness(): Promise<Response> {
  try {
    const { store, webhook } = await currentApp();
    await pingStore(store);
    if (!webhook.isReady()) return jsonResponse({ status: "The admission webhook is not ready." }, 503);
    return jsonResponse({ status: "ready" });
  } catch {
    return jsonResponse({ status: "The database does not answer." }, 503);
  }
}
