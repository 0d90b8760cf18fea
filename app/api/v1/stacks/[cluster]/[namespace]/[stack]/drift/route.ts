import { checkStackDrift } from "@/lib/services/stacks/check-drift";
import { only } from "@/lib/services/web/methods";
import { route } from "@/lib/services/web/route";

export const { GET, POST, PUT, PATCH, DELETE } = only({ POST: route(checkStackDrift) });
