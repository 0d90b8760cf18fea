import type { Config } from "@/lib/config/schema";
import type { Intent, PinnedIntent } from "@/lib/intents/intent";
import { renderSource } from "./git/render";

/** Fixes what a Git source means now, so that a ref that moves later changes nothing in the change. */
export async function pinIntent(server: { config(): Config; dataDir: string }, intent: Intent): Promise<PinnedIntent> {
  if (intent.type !== "stack-apply" || !intent.source) return intent;
  const { commit, authors, files } = await renderSource(server, intent.source, intent);
  return { ...intent, pinned: { commit, authors, files } };
}
