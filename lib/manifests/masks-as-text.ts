import { isJsonObject, objectAt, type Json } from "@/lib/kube/json";
import { isSecret, mask } from "@/lib/kube/masking";
import { typeOf } from "@/lib/kube/target";
import { commentedOutBelow } from "./comments";
import { parseFiles } from "./documents";
import { flatten, itemsOfList } from "./lists";
import type { ManifestFile } from "./manifest";
import { printToTypeOver } from "./print";

/**
 * Moves a Secret's masks from `data` to `stringData`, where they keep their values just the same. A password that is
 * typed over a mask is then stored as typed; under `data` it would be decoded as base64. Any other value is returned itself.
 */
export function withMasksAsText(value: Json): Json {
  if (!isJsonObject(value)) return value;
  const listed = itemsOfList(value);
  if (listed) {
    const items = listed.map(withMasksAsText);
    return items.every((item, i) => item === listed[i]) ? value : { ...value, items };
  }
  const entries = Object.entries(objectAt(value, "data"));
  const [masked, given] = [entries.filter(([, each]) => each === mask), entries.filter(([, each]) => each !== mask)];
  if (!isSecret(typeOf(value)) || masked.length === 0) return value;
  return {
    ...value,
    data: given.length > 0 ? Object.fromEntries(given) : undefined,
    stringData: { ...Object.fromEntries(masked), ...objectAt(value, "stringData") },
  };
}

/** As they are stored. What is typed between double quotes is read with escapes. */
function hasDoubleQuotedMasks(text: string, value: Json): boolean {
  return text.includes(`"${mask}"`) && [...flatten(value)].some((item) => isSecret(typeOf(objectAt(item.value))));
}

/** Masked manifests, for someone to edit. All but the documents that hold a Secret stay as they are written. */
export function masksAsText(files: ManifestFile[]): ManifestFile[] {
  return files.map((file) => {
    const { content } = file;
    if (!content.includes(mask)) return file;
    let [result, copied] = ["", 0];
    for (const { piece, document } of parseFiles([file])[0] ?? []) {
      if (!document) continue;
      const moved = withMasksAsText(document.value);
      if (moved === document.value && !hasDoubleQuotedMasks(piece.text, moved)) continue;
      const marker = /^\uFEFF?---/.test(piece.text) ? "---\n" : "";
      result += content.slice(copied, piece.start) + marker + printToTypeOver(moved) + commentedOutBelow(piece.text);
      copied = piece.start + piece.text.length;
    }
    return { ...file, content: result + content.slice(copied) };
  });
}
