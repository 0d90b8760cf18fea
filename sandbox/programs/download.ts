import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { basename } from "node:path";
import { Writable } from "node:stream";
import { messageOf } from "@/lib/runtime/errors";

/** Saves `url` as `file`, and throws unless its SHA-256 is the one published at `checksumUrl`. */
export async function downloadVerified(url: string, checksumUrl: string, file: string): Promise<void> {
  const expected = checksumFor(basename(url), await (await get(checksumUrl)).text());
  if (!expected) throw new Error(`${checksumUrl} has no checksum for ${basename(url)}.`);

  const hash = createHash("sha256");
  const hashing = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      hash.update(chunk);
      controller.enqueue(chunk);
    },
  });
  const { body } = await get(url);
  try {
    await body?.pipeThrough(hashing).pipeTo(Writable.toWeb(createWriteStream(file)));
  } catch (error) {
    throw new Error(`The download of ${url} broke off: ${messageOf(error)}`);
  }

  const actual = hash.digest("hex");
  if (actual !== expected) throw new Error(`${url} has the checksum ${actual}, but ${expected} was published.`);
}

/** Kubernetes publishes a bare digest for each file; etcd publishes one list in the format of `sha256sum`. */
function checksumFor(name: string, published: string): string | undefined {
  const rows = published.split("\n").map((line) => /^([0-9a-f]{64})(?:\s+\*?(\S+))?$/.exec(line.trim()));
  return rows.find((row) => row && (row[2] ?? name) === name)?.[1];
}

async function get(url: string): Promise<Response> {
  const response = await fetch(url).catch((error: unknown) => {
    throw new Error(`${url} is unreachable: ${messageOf(error instanceof Error ? (error.cause ?? error) : error)}`);
  });
  if (response.ok) return response;
  await response.body?.cancel();
  throw new Error(`${url} answered ${response.status}.`);
}
