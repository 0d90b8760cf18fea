import { parseJson } from "@/lib/kube/json-text";
import { Problem } from "@/lib/wire/problem";

const mebibyte = 1024 * 1024;
// Room for 16 MiB of manifests, in which JSON escapes every line break and quote. next.config.js has it too.
const largestBody = 40 * mebibyte;

function tooLarge(): Problem {
  return new Problem(
    "too-large",
    `The request is larger than the limit of ${largestBody / mebibyte} MiB. Manifests may have 16 MiB.`,
  );
}

/** An empty body counts as `{}`. */
export async function readJsonBody(request: Request): Promise<unknown> {
  if (Number(request.headers.get("content-length")) > largestBody) throw tooLarge();
  let size = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      size += chunk.length;
      if (size > largestBody) throw tooLarge();
      output.enqueue(chunk);
    },
  });
  const text = await new Response(request.body?.pipeThrough(limit)).text();
  try {
    return text.trim() === "" ? {} : parseJson(text);
  } catch {
    // The parser's own message quotes the text, which may hold a Secret.
    throw new Problem("invalid-input", "The request's body is not valid JSON.");
  }
}
