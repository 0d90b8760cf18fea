import { breakGlass } from "@/lib/services/changes/break-glass";
import { only } from "@/lib/services/web/methods";
import { route } from "@/lib/services/web/route";

export const { GET, POST, PUT, PATCH, DELETE } = only({ POST: route(breakGlass) });
