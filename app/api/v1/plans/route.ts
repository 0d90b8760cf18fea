import { previewPlan } from "@/lib/services/changes/preview";
import { route } from "@/lib/services/web/route";

export const POST = route(previewPlan);
