import { replanChange } from "@/lib/services/changes/replan";
import { route } from "@/lib/services/web/route";

export const POST = route(replanChange);
