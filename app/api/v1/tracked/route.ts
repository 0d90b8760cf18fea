import { listTracked } from "@/lib/services/tracking/list";
import { route } from "@/lib/services/web/route";

export const GET = route(listTracked);
