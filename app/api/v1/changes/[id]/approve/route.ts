import { approveChange } from "@/lib/services/changes/approve";
import { route } from "@/lib/services/web/route";

export const POST = route(approveChange);
