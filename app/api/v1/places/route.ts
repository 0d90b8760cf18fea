import { listPlaces } from "@/lib/services/changes/list";
import { only } from "@/lib/services/web/methods";
import { route } from "@/lib/services/web/route";

export const { GET, POST, PUT, PATCH, DELETE } = only({ GET: route(listPlaces) });
