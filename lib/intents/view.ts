import { isJsonObject, member, objectAt, textAt, type Json } from "@/lib/kube/json";
import { mask, maskSecret, namesSecret } from "@/lib/kube/masking";
import type { ManifestFile } from "@/lib/manifests/manifest";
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

/** The server parses on another thread, which pure code cannot reach. */
type MaskFiles = (files: ManifestFile[]) => Promise<ManifestFile[]>;

/** The intent with each text that is read as manifests masked. */
export async function withMaskedTexts(intent: Intent, maskFiles: MaskFiles): Promise<Intent> {
  const maskText = async (content: string): Promise<string> =>
    (await maskFiles([{ path: "", content }]))[0]?.content ?? "";
  if (intent.type === "mutation-rule-apply") {
    const { rule, original } = intent;
    return { ...intent, rule: await maskText(rule), ...(original ? { original: await maskText(original) } : {}) };
  }
  if (intent.type !== "stack-apply") return intent;
  if (intent.files) return { ...intent, files: await maskFiles(intent.files) };
  return intent.manifests === undefined ? intent : { ...intent, manifests: await maskText(intent.manifests) };
}

/** The only form in which an intent leaves the server: without the values of its Secrets. */
export async function viewIntent({ pinned, reverts, ...asked }: PinnedIntent, maskFiles: MaskFiles): Promise<Intent> {
  const intent = withBaseMasked(asked);
  if (intent.type === "edit" && namesSecret(intent.kind))
    return { ...intent, patch: objectAt(keepingNulls(maskSecret(intent.patch), intent.patch)) };
  if (intent.type === "set-config" && intent.set && namesSecret(intent.kind))
    return { ...intent, set: Object.fromEntries(Object.keys(intent.set).map((key) => [key, mask])) };
  return withMaskedTexts(intent, maskFiles);
}
