import { count } from "@/components/ui/count";
import { decodeFile, isManifestPath } from "@/lib/manifests/decode";
import { limits, pastLimit } from "@/lib/manifests/limits";
import type { ManifestFile } from "@/lib/manifests/manifest";

type Upload = { files: ManifestFile[]; summary: string };

/** All of the files or none: applying a part of a folder would prune the objects of the rest. */
export async function readUpload(picked: (Blob & { relativePath: string })[]): Promise<Upload> {
  const named = picked.map((blob) => ({ blob, path: blob.relativePath.replace(/^\.?\//, "") }));
  // As with kubectl, only a folder's files are chosen by their extension.
  const wanted = named.filter(({ path }) => !path.includes("/") || isManifestPath(path));
  if (wanted.length === 0) throw new Error("There is no .yaml, .yml or .json file in that folder.");
  // UTF-16 takes up to twice the bytes. The exact limit is checked on the text.
  if (wanted.reduce((sum, { blob }) => sum + blob.size, 0) > 2 * limits.bytes) throw pastLimit("bytes");
  const files = await Promise.all(
    wanted.map(async ({ blob, path }) => ({
      path,
      content: decodeFile(new Uint8Array(await blob.arrayBuffer()), path),
    })),
  );
  const skipped = named.length - wanted.length;
  const leftOut = skipped > 0 ? ` Left out ${count(skipped, "file that is", "files that are")} not YAML or JSON.` : "";
  return {
    files: files.toSorted((a, b) => a.path.localeCompare(b.path)),
    summary: `Read ${count(files.length, "file")}.${leftOut}`,
  };
}

/** An added file takes the place of one with the same path. Pasted text stays unless it is blank. */
export function withFiles(files: ManifestFile[], added: ManifestFile[]): ManifestFile[] {
  const kept = files.filter(({ path, content }) => path !== "" || content.trim() !== "");
  return [...new Map([...kept, ...added].map((file) => [file.path, file])).values()];
}
