import { maskFiles } from "@/lib/manifests/secrets";
import type { Intent, PinnedIntent } from "./intent";

/** The only form in which an intent leaves the server: without the values of the Secrets in its manifests. */
export function viewIntent({ pinned, ...intent }: PinnedIntent): Intent {
  if (intent.type !== "stack-apply") return intent;
  if (intent.files) return { ...intent, files: maskFiles(intent.files) };
  if (intent.manifests === undefined) return intent;
  return { ...intent, manifests: maskFiles([{ path: "", content: intent.manifests }])[0]?.content ?? "" };
}
