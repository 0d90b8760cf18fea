import { describeDirectory } from "@/lib/services/accounts/users";
import { route } from "@/lib/services/web/route";

export const GET = route(describeDirectory);
