import { isJsonObject, member, objectAt, textAt, type Json } from "@/lib/kube/json";
import { mask, maskSecret, namesSecret } from "@/lib/kube/masking";
import { maskFiles } from "@/lib/manifests/secrets";
import { takesBase, type Intent, type PinnedIntent } from "./intent";

/** In a patch a null removes a key, and hides nothing. */
function keepingNulls(masked: Json | undefined, given: Json | undefined): Json | undefined {
  if (!isJsonObject(masked)) return given === null ? null : masked;
  return Object.fromEntries(Object.keys(masked).map((key) => [key, keepingNulls(masked[key], member(given, key))]));
}

/** By the base's own kind too: it may be the wrong file. */
function withBaseMasked(intent: Intent): Intent {
  if (!takesBase(intent) || !intent.base) return intent;
  const isHidden = [intent.kind, textAt(intent.base, "kind") ?? ""].some(namesSecret);
  return isHidden ? { ...intent, base: maskSecret(intent.base) } : intent;
}

/** The only form in which an intent leaves the server: without the values of its Secrets. */
export function viewIntent({ pinned, reverts, ...asked }: PinnedIntent): Intent {
  const intent = withBaseMasked(asked);
  if (intent.type === "edit" && namesSecret(intent.kind))
    return { ...intent, patch: objectAt(keepingNulls(maskSecret(intent.patch), intent.patch)) };
  if (intent.type === "set-config" && intent.set && namesSecret(intent.kind))
    return { ...intent, set: Object.fromEntries(Object.keys(intent.set).map((key) => [key, mask])) };
  if (intent.type !== "stack-apply") return intent;
  if (intent.files) return { ...intent, files: maskFiles(intent.files) };
  if (intent.manifests === undefined) return intent;
  return { ...intent, manifests: maskFiles([{ path: "", content: intent.manifests }])[0]?.content ?? "" };
}
