import { problemResponse } from "@/lib/services/web/responses";
import { Problem, problemDocument } from "@/lib/wire/problem";

// Next.js buffers the body of each request that passes through here, so only paths with an escape do.
export const config = { matcher: "/(.*%.*)" };

/** Next.js answers 500 to a path that it cannot decode, before any route sees it. */
export function proxy(request: Request): Response | undefined {
  try {
    decodeURIComponent(new URL(request.url).pathname);
    return undefined;
  } catch {
    return problemResponse(problemDocument(new Problem("invalid-input", "The path is not percent-encoded UTF-8.")));
  }
}
