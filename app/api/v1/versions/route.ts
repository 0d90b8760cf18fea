import { listVersions } from "@/lib/services/stacks/versions";
import { only, route } from "@/lib/services/web/route";

export const { GET, POST, PUT, PATCH, DELETE } = only({ GET: route(listVersions) });
