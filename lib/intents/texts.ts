import type { ManifestFile } from "@/lib/manifests/manifest";
import type { Intent } from "./intent";

export type MaskFiles = (files: ManifestFile[]) => Promise<ManifestFile[]>;

/** The intent with each text that is read as manifests masked. */
export async function withMaskedTexts(intent: Intent, maskFiles: MaskFiles): Promise<Intent> {
  const maskText = async (content: string): Promise<string> =>
    (await maskFiles([{ path: "", content }]))[0]?.content ?? "";
  if (intent.type === "mutation-rule-apply") return { ...intent, rule: await maskText(intent.rule) };
  if (intent.type !== "stack-apply") return intent;
  if (intent.files) return { ...intent, files: await maskFiles(intent.files) };
  return intent.manifests === undefined ? intent : { ...intent, manifests: await maskText(intent.manifests) };
}
