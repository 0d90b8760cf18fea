import { executeChange } from "@/lib/services/changes/control";
import { route } from "@/lib/services/web/route";

export const POST = route(executeChange);
