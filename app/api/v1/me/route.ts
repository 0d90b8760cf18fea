import { describeMe } from "@/lib/services/accounts/me";
import { route } from "@/lib/services/web/route";

export const GET = route(describeMe);
