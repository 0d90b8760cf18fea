import { markRead } from "@/lib/services/changes/comments";
import { only, route } from "@/lib/services/web/route";

export const { GET, POST, PUT, PATCH, DELETE } = only({ POST: route(markRead) });
