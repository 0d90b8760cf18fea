import { listOwnTokens } from "@/lib/services/accounts/tokens";
import { route } from "@/lib/services/web/route";

export const GET = route(listOwnTokens);
