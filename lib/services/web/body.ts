import { parseJson } from "@/lib/kube/json-text";
import { readBody } from "@/lib/runtime/request-body";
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
  const body = await readBody(request, largestBody);
  if (!body) throw tooLarge();
  const text = await body.text();
  try {
    return text.trim() === "" ? {} : parseJson(text);
  } catch {
    // The parser's own message quotes the text, which may hold a Secret.
    throw new Problem("invalid-input", "The request's body is not valid JSON.");
  }
}
