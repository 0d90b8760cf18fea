import { rejectChange } from "@/lib/services/changes/reject";
import { route } from "@/lib/services/web/route";

export const POST = route(rejectChange);
