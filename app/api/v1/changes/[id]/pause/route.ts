import { pauseChange } from "@/lib/services/changes/control";
import { only, route } from "@/lib/services/web/route";

export const { GET, POST, PUT, PATCH, DELETE } = only({ POST: route(pauseChange) });
