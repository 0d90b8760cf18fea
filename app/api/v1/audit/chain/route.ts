import { auditChain } from "@/lib/services/audit/list";
import { route } from "@/lib/services/web/route";

export const GET = route(auditChain);
