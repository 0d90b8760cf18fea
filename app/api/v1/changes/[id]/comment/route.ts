import { commentOnChange } from "@/lib/services/changes/comment";
import { route } from "@/lib/services/web/route";

export const POST = route(commentOnChange);
