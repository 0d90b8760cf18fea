import { getChange } from "@/lib/services/changes/get";
import { route } from "@/lib/services/web/route";

export const GET = route(getChange);
