import { listComments } from "@/lib/services/changes/get";
import { only } from "@/lib/services/web/methods";
import { route } from "@/lib/services/web/route";

export const { GET, POST, PUT, PATCH, DELETE } = only({ GET: route(listComments) });
