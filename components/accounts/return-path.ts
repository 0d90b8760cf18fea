const ownOrigin = "http://countersign.invalid";

/** Where to go after signing in: `next` if it is a path on this site, else the inbox. */
export function returnPath(next: unknown): string {
  if (typeof next !== "string" || !next.startsWith("/") || !URL.canParse(next, ownOrigin)) return "/";
  // Browsers read "//host", "/\host" and "/<tab>/host" as other sites, so the parser decides.
  const { origin, pathname, search } = new URL(next, ownOrigin);
  // "/.//host" stays on this site, but its resolved path would not.
  return origin === ownOrigin && !pathname.startsWith("//") ? pathname + search : "/";
}
