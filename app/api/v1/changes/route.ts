import { listChanges } from "@/lib/services/changes/list";
import { submitChange } from "@/lib/services/changes/submit";
import { route } from "@/lib/services/web/route";

export const GET = route(listChanges);
export const POST = route(
  (caller, input, { headers }) => submitChange(caller, input, headers.get("idempotency-key") ?? undefined),
  201,
);
