import { textAt, type Json } from "@/lib/kube/json";
import { parseFiles } from "./documents";
import { flatten } from "./lists";
import type { ManifestFile } from "./manifest";
import { printDocument } from "./print";

/** The same text without these Namespaces. A List that holds one is printed anew. */
export function withoutNamespaces(files: ManifestFile[], names: string[]): ManifestFile[] {
  if (names.length === 0) return files;
  const stays = (value: Json): boolean =>
    textAt(value, "apiVersion") !== "v1" ||
    textAt(value, "kind") !== "Namespace" ||
    !names.includes(textAt(value, "metadata", "name") ?? "");
  const parsed = parseFiles(files);
  return files.flatMap(({ path, content }, i) => {
    let [result, copied] = ["", 0];
    for (const { piece, document } of parsed[i] ?? []) {
      const values = document ? Array.from(flatten(document.value), ({ value }) => value) : [];
      if (values.every(stays)) continue;
      const rest = values.filter(stays).map((value) => `---\n${printDocument(value)}`);
      result += content.slice(copied, piece.start);
      // Among JSON objects that follow one another, YAML needs a line of its own and a marker on each side.
      if (rest.length > 0) result += `${/(^|\n)$/.test(result) ? "" : "\n"}${rest.join("")}---\n`;
      copied = piece.start + piece.text.length;
    }
    result += content.slice(copied);
    return copied > 0 && result.trim() === "" ? [] : { path, content: result };
  });
}
