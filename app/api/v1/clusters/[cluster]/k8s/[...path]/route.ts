import { readThroughProxy } from "@/lib/services/clusters/proxy";
import { queryOf, refuse, route } from "@/lib/services/web/route";
import { Problem } from "@/lib/wire/problem";

export const GET = route(async (caller, { cluster }, request) => {
  // From the URL itself: the router's parameters are already decoded, and have lost any empty segment.
  const path = new URL(request.url).pathname.split("/").slice(6).join("/");
  const answer = await readThroughProxy(caller, { cluster: String(cluster), path, query: queryOf(request) });
  return typeof answer === "string" ? new Response(answer, { headers: { "cache-control": "no-store" } }) : answer;
});

const readOnly = refuse(new Problem("method-not-allowed", "This route only reads. To write, request a change."));
export { readOnly as DELETE, readOnly as PATCH, readOnly as POST, readOnly as PUT };
